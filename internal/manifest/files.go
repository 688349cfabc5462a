package manifest

import (
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"fleet/internal/system/safefile"
)

// Files is where the included files of a manifest are. Paths and patterns are absolute.
type Files interface {
	Glob(pattern string) ([]string, error)
	// Read returns [fs.ErrNotExist] for a file that is missing.
	Read(path string) ([]byte, error)
}

// disk reads only regular files, and follows no symlink out of a file's folder, since
// whoever writes an included file need not be whoever runs fleet.
type disk struct{}

func (disk) Glob(pattern string) ([]string, error) { return filepath.Glob(pattern) }

func (disk) Read(path string) ([]byte, error) {
	found, err := safefile.Place{Dir: filepath.Dir(path), Name: filepath.Base(path)}.Read(MaxSize)
	if err == nil && !found.Exists {
		err = fs.ErrNotExist
	}
	return found.Data, err
}

// Snapshot holds the texts of files by their paths.
type Snapshot map[string][]byte

// Glob returns the paths that match pattern, sorted.
func (s Snapshot) Glob(pattern string) ([]string, error) {
	return Matching(pattern, slices.Sorted(maps.Keys(s))), nil
}

// Matching returns those of paths that match pattern.
func Matching(pattern string, paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		matches, _ := filepath.Match(pattern, path) // The reader has refused a malformed pattern.
		return !matches
	})
}

// Read returns the text at path.
func (s Snapshot) Read(path string) ([]byte, error) {
	if text, ok := s[path]; ok {
		return text, nil
	}
	return nil, fs.ErrNotExist
}
