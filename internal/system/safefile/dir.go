package safefile

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"fleet/internal/diag"
	"fleet/internal/system/unixuser"
)

// OpenDir opens the folder at the absolute path dir. Root follows only those
// symlinks that nobody else could have planted, even while it is walking.
func OpenDir(dir string) (*os.Root, error) {
	if !unixuser.IsRoot() {
		return openRoot(dir)
	}
	at, names, err := walkRootOwned(dir)
	if err != nil {
		return nil, err
	}
	root, err := openRoot(at)
	for ; err == nil && len(names) > 0; names = names[1:] {
		parent := root
		at = filepath.Join(at, names[0])
		root, err = enter(parent, names[0], at)
		parent.Close()
	}
	return root, err
}

// The final dot makes the system refuse a FIFO, where a plain open would wait on it.
func openRoot(dir string) (*os.Root, error) { return os.OpenRoot(dir + "/.") }

// rootOwnedDirs holds folders whose whole path only root can change. Most roles share a
// parent, which then need not be walked again.
var rootOwnedDirs sync.Map

// walkRootOwned follows dir for as long as only root could change the way, which makes
// paths safe to use. It returns where it stopped, and the names still to go.
func walkRootOwned(dir string) (at string, names []string, err error) {
	at, names = startOf(dir)
	const mostLinks = 40
	for links := 0; len(names) > 0; {
		path := filepath.Join(at, names[0])
		info, err := os.Lstat(path)
		switch {
		case err != nil || !unixuser.OwnerOf(info).IsSelf():
			return at, names, err
		case info.Mode()&fs.ModeSymlink != 0:
			links++
			if links > mostLinks {
				return at, names, &fs.PathError{Op: "open", Path: dir, Err: syscall.ELOOP}
			}
			if at, names, err = followLink(path, names[1:]); err != nil {
				return at, names, err
			}
		case info.Mode()&0o022 != 0 && info.Mode()&fs.ModeSticky == 0:
			return path, names[1:], nil
		default:
			at = path
			names = names[1:]
			if len(names) == 1 {
				rootOwnedDirs.Store(at, true)
			}
		}
	}
	return at, nil, nil
}

func startOf(dir string) (at string, names []string) {
	if _, known := rootOwnedDirs.Load(filepath.Dir(dir)); known {
		return filepath.Dir(dir), []string{filepath.Base(dir)}
	}
	return "/", split(dir)
}

// followLink returns where to go on from, and by what names, after the symlink link.
func followLink(link string, rest []string) (at string, names []string, err error) {
	target, err := os.Readlink(link)
	at = filepath.Dir(link)
	if filepath.IsAbs(target) {
		at = "/"
	}
	return at, append(split(target), rest...), err
}

func split(path string) []string {
	return strings.FieldsFunc(path, func(r rune) bool { return r == '/' })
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
