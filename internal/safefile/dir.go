package safefile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"fleet/internal/account"
	"fleet/internal/diag"
)

// OpenDir opens the folder at the absolute path dir. Root follows only those
// symlinks that nobody else could have planted, even while it is walking.
func OpenDir(dir string) (*os.Root, error) {
	if !account.IsRoot() {
		return openRoot(dir)
	}
	const mostLinks = 40
	for range mostLinks {
		root, next, err := walk(dir)
		if next == "" {
			return root, err
		}
		dir = next
	}
	return nil, &fs.PathError{Op: "open", Path: dir, Err: syscall.ELOOP}
}

// The final dot makes the system refuse a FIFO, where a plain open would wait on it.
func openRoot(dir string) (*os.Root, error) { return os.OpenRoot(dir + "/.") }

// sealed holds folders whose whole path only root can change. Most roles share a
// parent, which then need not be walked again.
var sealed sync.Map

// walk opens dir, or stops at a symlink of root's and returns the path to try next.
func walk(dir string) (root *os.Root, next string, err error) {
	names := strings.FieldsFunc(dir, func(r rune) bool { return r == '/' })
	at := "/"
	if _, known := sealed.Load(filepath.Dir(dir)); known && dir == filepath.Clean(dir) {
		at, names = filepath.Dir(dir), []string{filepath.Base(dir)}
	}
	// While nobody else can change a folder's entries, paths are safe to use.
	for len(names) > 0 {
		path := filepath.Join(at, names[0])
		info, err := os.Lstat(path)
		if err != nil {
			return nil, "", err
		}
		if !account.OwnerOf(info).IsSelf() {
			break
		}
		if info.Mode()&fs.ModeSymlink != 0 {
			target, err := os.Readlink(path)
			if err != nil {
				return nil, "", err
			}
			if !filepath.IsAbs(target) {
				target = at + "/" + target
			}
			return nil, target + "/" + strings.Join(names[1:], "/"), nil
		}
		at, names = path, names[1:]
		if info.Mode()&0o022 != 0 && info.Mode()&fs.ModeSticky == 0 {
			break
		}
		if len(names) == 1 {
			sealed.Store(at, true)
		}
	}
	root, err = openRoot(at)
	for ; err == nil && len(names) > 0; names = names[1:] {
		parent := root
		at = filepath.Join(at, names[0])
		root, err = enter(parent, names[0], at)
		parent.Close()
	}
	return root, "", err
}

// enter opens the folder name in parent, and never a symlink by that name.
func enter(parent *os.Root, name, path string) (*os.Root, error) {
	before, err := parent.Lstat(name)
	if err != nil {
		return nil, withPath(err, path)
	}
	planted := diag.Errorf("%s is a symlink that another user controls, and root does not follow those", path).
		Hintf("name the real folder in the manifest, or replace the link with a folder")
	if before.Mode()&fs.ModeSymlink != 0 {
		return nil, planted
	}
	root, err := parent.OpenRoot(name + "/.")
	if err != nil {
		return nil, withPath(err, path)
	}
	if after, err := root.Stat("."); err != nil || !os.SameFile(before, after) {
		root.Close()
		return nil, planted
	}
	return root, nil
}

// MakeDir creates the folder dir unless it exists. It gets perm and, if root
// makes it, owner; missing parents are open to all and stay their maker's.
func MakeDir(dir string, perm fs.FileMode, owner *account.Owner) error {
	parent, err := OpenDir(filepath.Dir(dir))
	if errors.Is(err, fs.ErrNotExist) {
		if err = MakeDir(filepath.Dir(dir), 0o755, nil); err == nil {
			parent, err = OpenDir(filepath.Dir(dir))
		}
	}
	if err != nil {
		return err
	}
	defer parent.Close()
	return makeDirIn(parent, dir, perm, owner)
}

func makeDirIn(parent *os.Root, path string, perm fs.FileMode, owner *account.Owner) error {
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
	if account.IsRoot() {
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
