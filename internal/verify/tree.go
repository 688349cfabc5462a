package verify

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"fleet/internal/system/realpath"
)

// tree is a scratch folder that stands for the root of the file system. It gets
// the real one's folders and symlinks as they are needed, and none of its content.
type tree struct {
	prefix string
	// root confines every change, also once the tree belongs to another user.
	root *os.Root
	// hand gives something new to the role's user.
	hand func(name string) error
}

// at returns the place in the tree of an absolute path.
func (t tree) at(path string) string { return filepath.Join(t.prefix, path) }

// reach copies the folders and symlinks on the way to path, because a build
// judges a link's target as well as the link. It returns where path leads.
func (t tree) reach(path string) (string, error) {
	if path == "/" {
		return path, nil
	}
	parent, err := t.folder(filepath.Dir(path))
	if err != nil {
		return "", err
	}
	path = filepath.Join(parent, filepath.Base(path))
	target, isLink := linkTarget(path)
	if !isLink {
		return path, nil
	}
	err = t.root.Symlink(t.at(target), "."+path)
	if errors.Is(err, fs.ErrExist) {
		// Stopping at a link that is already there also ends a loop of links.
		return realpath.Of(target), nil
	} else if err != nil {
		return "", err
	}
	return t.reach(target)
}

func linkTarget(path string) (target string, isLink bool) {
	target, err := os.Readlink(path)
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(path), target)
	}
	return filepath.Clean(target), err == nil
}

// folder makes path a folder of the tree, and returns where it leads.
func (t tree) folder(path string) (string, error) {
	path, err := t.reach(path)
	if err != nil {
		return "", err
	}
	if err := t.root.Mkdir("."+path, 0o700); errors.Is(err, fs.ErrExist) {
		return path, nil
	} else if err != nil {
		return "", err
	}
	return path, t.hand("." + path)
}

// write puts data at path.
func (t tree) write(path string, data []byte) error {
	path, err := t.reach(path)
	if err != nil {
		return err
	}
	return errors.Join(t.root.WriteFile("."+path, data, 0o600), t.hand("."+path))
}
