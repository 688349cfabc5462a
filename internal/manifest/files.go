package manifest

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"fleet/internal/system/safefile"
)

// Files is where the included files and the sources of a manifest are. Paths and patterns are absolute.
type Files interface {
	Glob(pattern string) ([]string, error)
	// Read returns [fs.ErrNotExist] for a file that is missing.
	Read(path string) ([]byte, error)
	// Lookup returns what stands at name, which is a path below dir with no symlink above its last
	// element. It does not follow that element either, and returns [fs.ErrNotExist] if it is missing.
	Lookup(dir, name string) (Node, error)
}

// Node is a file, a folder, a symlink or something else that can stand in a folder.
type Node struct {
	Mode fs.FileMode
	// Data is the content of a regular file, or the target of a symlink.
	Data []byte
	// Names holds the entries of a folder, sorted.
	Names []string

	// path and info say where on the disk the node was found, and how it looked.
	path string
	info fs.FileInfo
}

// isStale reports whether a node from the disk has been changed since it was read.
func (n Node) isStale() bool {
	now, err := os.Lstat(n.path)
	if err != nil || !os.SameFile(now, n.info) {
		return true
	}
	return now.Mode() != n.Mode || now.Size() != n.info.Size() || !now.ModTime().Equal(n.info.ModTime())
}

var errTooLarge = fmt.Errorf("is over the limit of %d MiB", MaxSourceSize>>20)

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

// Lookup goes through an [os.Root], so that a symlink which is swapped in meanwhile cannot lead out of dir.
func (disk) Lookup(dir, name string) (Node, error) {
	root, err := safefile.OpenDir(dir)
	if err != nil {
		return Node{}, err
	}
	defer root.Close()
	info, err := root.Lstat(name)
	if err != nil {
		return Node{}, err
	}
	node := Node{Mode: info.Mode(), path: filepath.Join(dir, name), info: info}
	switch {
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := root.Readlink(name)
		node.Data = []byte(target)
		return node, err
	case info.IsDir():
		node.Names, err = namesIn(root, name)
		return node, err
	case !info.Mode().IsRegular():
		return node, nil
	case info.Size() > MaxSourceSize:
		return node, errTooLarge
	}
	found, err := safefile.Place{Dir: dir, Name: name}.Read(MaxSourceSize)
	if err == nil && !found.Exists {
		err = fs.ErrNotExist
	}
	node.Data = found.Data
	return node, err
}

func namesIn(root *os.Root, name string) ([]string, error) {
	folder, err := root.OpenFile(name, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	names, err := folder.Readdirnames(0)
	slices.Sort(names)
	return names, err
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

// Lookup returns the file at a path, or the folder that the paths below it imply.
func (s Snapshot) Lookup(dir, name string) (Node, error) {
	path := filepath.Join(dir, name)
	if text, ok := s[path]; ok {
		return Node{Data: text}, nil
	}
	return FolderAmong(path, slices.Collect(maps.Keys(s)))
}

// FolderAmong returns the folder at path, given the paths of all files.
func FolderAmong(path string, paths []string) (Node, error) {
	var names []string
	prefix := path + "/"
	for _, file := range paths {
		if below, ok := strings.CutPrefix(file, prefix); ok {
			name, _, _ := strings.Cut(below, "/")
			names = append(names, name)
		}
	}
	if names == nil {
		return Node{}, fs.ErrNotExist
	}
	slices.Sort(names)
	return Node{Mode: fs.ModeDir, Names: slices.Compact(names)}, nil
}

// withEdits takes the included files from a snapshot, and the sources from where they were.
type withEdits struct {
	Snapshot
	sources Files
}

func (w withEdits) Lookup(dir, name string) (Node, error) { return w.sources.Lookup(dir, name) }
