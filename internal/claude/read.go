package claude

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// maxFileSize is far above the few megabytes that a busy .claude.json reaches.
const maxFileSize = 256 << 20

const byteOrderMark = "\ufeff"

// ReadFile returns one of Claude Code's files without its byte order mark, which
// Claude Code passes over too. A file that is missing is empty.
func ReadFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", path)
	case info.Size() > maxFileSize:
		return nil, fmt.Errorf("%s is larger than %d MiB", path, maxFileSize>>20)
	}
	data, err := os.ReadFile(path)
	return bytes.TrimPrefix(data, []byte(byteOrderMark)), err
}

// ReadJSON decodes one of Claude Code's files into v. A file that is missing or
// blank leaves v as it is.
func ReadJSON(path string, v any) error {
	data, err := ReadFile(path)
	if err != nil || len(bytes.TrimSpace(data)) == 0 {
		return err
	}
	if err := json.Unmarshal(data, v); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}
