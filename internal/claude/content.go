package claude

import "bytes"

// HasContent reports whether a build reads the same text from the file at path as it would from data.
func HasContent(path string, data []byte) bool {
	found, err := ReadFile(path)
	return err == nil && bytes.Equal(found, withoutBOM(data))
}
