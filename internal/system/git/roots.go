package git

import (
	"os"
	"path/filepath"

	"fleet/internal/parallel"
)

// Roots finds the working trees of many folders, and looks at each folder only once. Its zero value is
// ready, and is safe for many goroutines.
type Roots struct{ roots parallel.Memo[string, string] }

// Of is [Root], as the folders were when they were first met.
func (r *Roots) Of(dir string) string { return r.roots.Get(dir, r.find) }

func (r *Roots) find(dir string) string {
	if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
		return dir
	}
	if parent := filepath.Dir(dir); parent != dir {
		return r.Of(parent)
	}
	return ""
}
