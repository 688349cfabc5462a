// Package safefile reads and replaces one file durably, inside one folder.
//
// The folder may belong to another user, who can swap its entries for symlinks
// at any moment. So every operation goes through an os.Root, and owners and
// modes are set on open files, never on paths.
package safefile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Place names a file, and the folder that a symlink may not lead out of.
type Place struct {
	// Dir is absolute. Name is the path below it, with at most one folder in it.
	Dir, Name string
	// Follow allows a symlink to lead out of Dir.
	Follow bool
}

// Path returns the file's path, with symlinks unresolved.
func (p Place) Path() string { return filepath.Join(p.Dir, p.Name) }

// spot is the open folder that really holds a file, and its name there.
type spot struct {
	dir  *os.Root
	name string
	// path is for messages.
	path string
	// linked means that a symlink led here.
	linked bool
}

// locate finds the file from the open folder top, which is p.Dir. A symlink is
// resolved, so that it is the target which gets replaced.
func (p Place) locate(top *os.Root) (spot, error) {
	if !isLink(top, filepath.Dir(p.Name)) {
		s, err := p.spotIn(top, p.Name)
		if err != nil || !isLink(s.dir, s.name) {
			return s, err
		}
		s.dir.Close()
	}
	s, err := p.follow(top)
	if err == nil {
		if err = p.requireUsersOwn(top, s); err != nil {
			s.dir.Close()
		}
	}
	return s, err
}

func (p Place) spotIn(top *os.Root, name string) (spot, error) {
	dir, err := top.OpenRoot(filepath.Dir(name) + "/.")
	return spot{dir: dir, name: filepath.Base(name), path: p.Path()}, withPath(err, filepath.Dir(p.Path()))
}

func isLink(root *os.Root, name string) bool {
	info, err := root.Lstat(name)
	return err == nil && info.Mode()&fs.ModeSymlink != 0
}

// at calls do with the file's spot open.
func (p Place) at(do func(spot) error) error {
	top, err := OpenDir(p.Dir)
	if err != nil {
		return err
	}
	defer top.Close()
	s, err := p.locate(top)
	if err != nil {
		return err
	}
	defer s.dir.Close()
	return do(s)
}

// withPath puts the whole path into an error from an os.Root, which knows only a name.
func withPath(err error, path string) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return &fs.PathError{Op: "open", Path: path, Err: e.Err}
	}
	return err
}
