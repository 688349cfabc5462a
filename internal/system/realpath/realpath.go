// Package realpath resolves the symlinks in a path that need not exist.
package realpath

import (
	"os"
	"path/filepath"

	"fleet/internal/parallel"
)

// Of resolves the symlinks in as much of an absolute path as exists. Claude Code
// knows a file by where it really is.
func Of(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(Of(parent), filepath.Base(path))
	}
	return path
}

// Cache resolves many paths, and looks at each folder above them only once. Its zero
// value is ready, and is safe for many goroutines.
type Cache struct{ folders parallel.Memo[string, string] }

// Of is [Of], as the folders were when the cache first met them.
func (c *Cache) Of(path string) string {
	parent := filepath.Dir(path)
	if parent == path || filepath.Clean(path) != path {
		return Of(path)
	}
	path = filepath.Join(c.folders.Get(parent, c.Of), filepath.Base(path))
	if _, err := os.Readlink(path); err == nil {
		return Of(path)
	}
	return path
}

// Same reports whether two paths lead to one file or folder, which must exist.
func Same(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
