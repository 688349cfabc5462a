package safefile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"fleet/internal/system/unixuser"
)

// MakeDir creates the folder dir unless it exists. It gets perm and, if root
// makes it, owner; missing parents are open to all and stay their maker's.
func MakeDir(dir string, perm fs.FileMode, owner *unixuser.Owner) error {
	parent, err := OpenOrMakeDir(filepath.Dir(dir), nil)
	if err != nil {
		return err
	}
	defer parent.Close()
	return makeDirIn(parent, dir, perm, owner)
}

// OpenOrMakeDir opens the folder dir. One that is missing is made first, open to all.
func OpenOrMakeDir(dir string, owner *unixuser.Owner) (*os.Root, error) {
	root, err := OpenDir(dir)
	if !errors.Is(err, fs.ErrNotExist) {
		return root, err
	}
	if err := MakeDir(dir, 0o755, owner); err != nil {
		return nil, err
	}
	return OpenDir(dir)
}

func makeDirIn(parent *os.Root, path string, perm fs.FileMode, owner *unixuser.Owner) error {
	name := filepath.Base(path)
	err := step(Mkdir, path, func() error { return parent.Mkdir(name, perm) })
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	made, err := enter(parent, name, path)
	if err != nil {
		return err
	}
	defer made.Close()
	// Root's umask must not keep a role's user out of the way to its own files.
	if unixuser.IsRoot() {
		err = made.Chmod(".", perm)
		if err == nil && owner != nil {
			err = made.Chown(".", owner.UID, owner.GID)
		}
	}
	if err != nil {
		return withPath(err, path)
	}
	return syncDir(parent, path)
}

// syncDir makes the folder's entries durable; path names the entry that changed.
func syncDir(dir *os.Root, path string) error {
	return step(SyncDir, path, func() error {
		f, err := dir.Open(".")
		if err != nil {
			return err
		}
		defer f.Close()
		return f.Sync()
	})
}
