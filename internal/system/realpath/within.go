package realpath

import (
	"path/filepath"
	"strings"
)

// Within reports whether path is dir or lies below it. It compares the cleaned names and follows no symlink, so
// pass both through [Of] first where links matter. Nothing lies within an empty dir.
func Within(dir, path string) bool {
	if dir == "" || path == "" {
		return false
	}
	if filepath.IsAbs(dir) && filepath.IsAbs(path) {
		rest, hasPrefix := strings.CutPrefix(filepath.Clean(path), strings.TrimSuffix(filepath.Clean(dir), "/"))
		return hasPrefix && (rest == "" || rest[0] == '/')
	}
	relative, err := filepath.Rel(dir, path)
	if err != nil {
		return false
	}
	return relative != ".." && !strings.HasPrefix(relative, "../")
}
