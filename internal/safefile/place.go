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

	"fleet/internal/account"
	"fleet/internal/diag"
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
	target, inside, err := p.resolve()
	switch {
	case err != nil:
		return spot{}, err
	case inside:
		return p.spotIn(top, target)
	}
	return p.follow(top, target)
}

func (p Place) spotIn(top *os.Root, name string) (spot, error) {
	dir, err := top.OpenRoot(filepath.Dir(name) + "/.")
	return spot{dir, filepath.Base(name), p.Path()}, withPath(err, filepath.Dir(p.Path()))
}

func isLink(root *os.Root, name string) bool {
	info, err := root.Lstat(name)
	return err == nil && info.Mode()&fs.ModeSymlink != 0
}

// resolve returns the real path of the file, relative to p.Dir if it is inside.
// The answer may be stale at once, so it is only ever opened through an os.Root.
func (p Place) resolve() (target string, inside bool, err error) {
	folder, err := filepath.EvalSymlinks(filepath.Dir(p.Path()))
	if err == nil {
		target = filepath.Join(folder, filepath.Base(p.Name))
		if info, statErr := os.Lstat(target); statErr == nil && info.Mode()&fs.ModeSymlink != 0 {
			target, err = filepath.EvalSymlinks(target)
		}
	}
	if err != nil {
		return "", false, diag.Errorf("%s is reached through a symlink that leads nowhere", p.Path()).
			Hintf("mend or remove the link; fleet never replaces one")
	}
	top, err := filepath.EvalSymlinks(p.Dir)
	if err != nil {
		return "", false, err
	}
	if rel, err := filepath.Rel(top, target); err == nil && filepath.IsLocal(rel) {
		return rel, true, nil
	}
	return target, false, nil
}

// follow opens a target outside p.Dir. For another user's folder, root goes only
// where that user could have gone alone.
func (p Place) follow(top *os.Root, target string) (spot, error) {
	if !p.Follow {
		return spot{}, diag.Errorf("%s is reached through a symlink that leaves %s, for %s", p.Path(), p.Dir, target).
			Hintf("remove the link, or set follow_symlinks: true on the role if it is yours")
	}
	dir, err := OpenDir(filepath.Dir(target))
	if err != nil {
		return spot{}, err
	}
	from, fromErr := top.Stat(".")
	to, toErr := dir.Stat(".")
	if err = errors.Join(fromErr, toErr); err == nil && account.IsRoot() {
		if owner := account.OwnerOf(from); !owner.IsSelf() && owner.UID != account.OwnerOf(to).UID {
			err = diag.Errorf("%s leads to %s, in a folder that the role's user does not own", p.Path(), target).
				Hintf("root follows another user's symlink only into that user's own folders; remove the link")
		}
	}
	if err != nil {
		dir.Close()
		return spot{}, err
	}
	return spot{dir, filepath.Base(target), p.Path()}, nil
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
