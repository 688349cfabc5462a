package git

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	// maxLinks is how many symlinks one path may pass through, as on Linux.
	maxLinks = 40
	// maxFound is the most files that [Tree.Find] visits below one path.
	maxFound = 100_000
	// maxFileSize is the most bytes that a file of the working tree may have.
	maxFileSize = 64 << 20
)

// Tree is the files of a revision or of the working tree. It resolves symlinks among those files alone,
// so that both give the same answers, and neither reads outside the repository. Its paths are absolute.
type Tree struct {
	modes map[string]fs.FileMode
	// paths holds the keys of modes, sorted.
	paths []string
	links map[string][]byte
	// Read returns the content of each file, and the target of each symlink.
	Read func(paths ...string) (map[string][]byte, error)
}

// Found is a file that was reached at Path, and is stored at RealPath. If it is not
// a regular file, it is a submodule or a symlink that leads to no file of the tree.
type Found struct {
	Path     string
	RealPath string
	Mode     fs.FileMode
}

// Tree returns the revision's files.
func (r Revision) Tree(ctx context.Context) (*Tree, error) {
	modes, err := r.Modes(ctx)
	if err != nil {
		return nil, err
	}
	return newTree(modes, func(paths ...string) (map[string][]byte, error) { return r.Read(ctx, paths...) })
}

// WorkingTree returns the files on disk that git tracks, or would add.
func (r Revision) WorkingTree(ctx context.Context) (*Tree, error) {
	out, err := r.command(ctx, "ls-files", "-z", "--cached", "--others", "--exclude-standard").Output()
	if err != nil {
		return nil, withReason(err)
	}
	modes := map[string]fs.FileMode{}
	for name := range strings.FieldsFuncSeq(string(out), func(char rune) bool { return char == 0 }) {
		path := filepath.Join(r.root, name)
		if info, err := os.Lstat(path); err == nil {
			modes[path] = info.Mode()
		} else if os.IsPermission(err) {
			modes[path] = 0 // Reading it reports the error, if anybody asks for it.
		}
	}
	return newTree(modes, func(paths ...string) (map[string][]byte, error) {
		contents := map[string][]byte{}
		for _, path := range paths {
			data, err := readFromDisk(path)
			if err != nil {
				return nil, err
			}
			contents[path] = data
		}
		return contents, nil
	})
}

func readFromDisk(path string) ([]byte, error) {
	info, err := os.Lstat(path)
	switch {
	case err != nil:
		return nil, err
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := os.Readlink(path)
		return []byte(target), err
	case !info.Mode().IsRegular():
		return nil, nil
	case info.Size() > maxFileSize:
		return nil, fmt.Errorf("%s is over the limit of %d MiB", path, maxFileSize>>20)
	}
	return os.ReadFile(path)
}

func newTree(modes map[string]fs.FileMode, read func(...string) (map[string][]byte, error)) (*Tree, error) {
	tree := &Tree{modes: modes, paths: slices.Sorted(maps.Keys(modes)), Read: read}
	isNoLink := func(path string) bool { return modes[path]&fs.ModeSymlink == 0 }
	var err error
	tree.links, err = read(slices.DeleteFunc(slices.Clone(tree.paths), isNoLink)...)
	return tree, err
}

// Find returns the file at path, or all the files below it.
func (t *Tree) Find(path string) ([]Found, error) {
	var found []Found
	pending := []string{path}
	for visited := 0; len(pending) > 0; visited++ {
		if visited+len(pending) > maxFound {
			return nil, fmt.Errorf("%s is over the limit of %d files", path, maxFound)
		}
		next := pending[0]
		pending = pending[1:]
		realPath, lastLink := t.resolve(next)
		if mode, isFile := t.modes[realPath]; isFile {
			found = append(found, Found{Path: next, RealPath: realPath, Mode: mode})
			continue
		}
		names := t.namesBelow(realPath)
		if len(names) == 0 && lastLink != "" {
			found = append(found, Found{Path: next, RealPath: lastLink, Mode: fs.ModeSymlink})
		}
		for _, name := range names {
			pending = append(pending, filepath.Join(next, name))
		}
	}
	return found, nil
}

// resolve follows the symlinks in path. It stops at a symlink if there are too many.
// lastLink is the last one that it followed, unless that led to a folder of the tree.
func (t *Tree) resolve(path string) (realPath, lastLink string) {
	realPath = "/"
	rest := strings.Split(path, "/")
	for followed := 0; len(rest) > 0; {
		realPath = filepath.Join(realPath, rest[0])
		rest = rest[1:]
		target, isLink := t.links[realPath]
		if !isLink {
			continue
		}
		followed++
		if followed > maxLinks {
			return realPath, realPath
		}
		lastLink = realPath
		realPath = filepath.Dir(realPath)
		if filepath.IsAbs(string(target)) {
			realPath = "/"
		}
		if len(rest) > 0 && len(t.namesBelow(filepath.Join(realPath, string(target)))) > 0 {
			lastLink = ""
		}
		rest = append(strings.Split(string(target), "/"), rest...)
	}
	return realPath, lastLink
}

// namesBelow returns the path from dir to each file below it.
func (t *Tree) namesBelow(dir string) []string {
	var names []string
	prefix := dir + "/"
	start, _ := slices.BinarySearch(t.paths, prefix)
	for _, path := range t.paths[start:] {
		name, isBelow := strings.CutPrefix(path, prefix)
		if !isBelow {
			break
		}
		names = append(names, name)
	}
	return names
}
