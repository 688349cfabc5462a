package probe

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"fleet/internal/diag"
	"fleet/internal/system/unixuser"
)

// Scratch makes a temporary folder, and returns the real path that a build will
// know it by. The name is short because a build makes sockets in it.
func Scratch() (dir string, err error) {
	if dir, err = filepath.Abs(os.TempDir()); err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err == nil {
		dir, err = os.MkdirTemp(dir, "fleet")
	}
	if err != nil {
		return "", diag.Errorf("cannot make a scratch folder: %w", err).
			Hintf("set TMPDIR to a folder that fleet may write in")
	}
	return dir, nil
}

// HandOver gives a new scratch folder and all in it to user, if there is one.
func HandOver(dir string, user *unixuser.Owner) error {
	if user == nil {
		return nil
	}
	var paths []string
	err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		paths = append(paths, path)
		return err
	})
	// The folder itself goes last: until then the user cannot swap what is in it.
	for _, path := range slices.Backward(paths) {
		err = errors.Join(err, os.Lchown(path, user.UID, user.GID))
	}
	return err
}
