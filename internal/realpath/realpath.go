// Package realpath resolves the symlinks in a path that need not exist.
package realpath

import "path/filepath"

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
