package claude

import (
	"bytes"
	"slices"
)

// LoadsAtStart reports whether an instruction is meant to load as a build starts. A blank one
// is not, and one with paths in its frontmatter loads once the model reads a matching file.
func LoadsAtStart(instruction []byte) bool {
	definition, _ := ParseDefinition(instruction) // Frontmatter that cannot be read names no paths.
	return len(bytes.TrimSpace(withoutBOM(instruction))) > 0 && !slices.Contains(definition.keys, "paths")
}

// HasContent reports whether a build reads the same text from the file at path as it would from data.
func HasContent(path string, data []byte) bool {
	found, err := ReadFile(path)
	return err == nil && bytes.Equal(found, withoutBOM(data))
}
