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
	// Dir is absolute. Name is the path below it.
	Dir, Name string
	// Follow allows a symlink to lead out of Dir.
	Follow bool
}

// Path returns the file's path, with symlinks unresolved.
func (p Place) Path() string { return filepath.Join(p.Dir, p.Name) }

// openFolder is the open folder that really holds a file, and its name there.
type openFolder struct {
	dir *os.Root
	// info describes dir.
	info fs.FileInfo
	name string
	// path is for messages.
	path string
	// linked means that a symlink led here.
	linked bool
}

// locate finds the file from the open folder top, which is p.Dir. A symlink is
// resolved, so that it is the target which gets replaced.
func (p Place) locate(top *os.Root) (openFolder, error) {
	parent := filepath.Dir(p.Name)
	for _, above := range foldersAbove(parent) {
		if !isLink(top.Lstat(above)) {
			continue
		}
		if _, err := os.Lstat(filepath.Dir(p.Path())); errors.Is(err, fs.ErrNotExist) {
			return openFolder{}, err
		}
		return p.follow(top)
	}
	info, err := top.Lstat(parent)
	if err != nil {
		return openFolder{}, withPath(err, filepath.Dir(p.Path()))
	}
	if !isLink(info, err) {
		folder := openFolder{info: info, name: filepath.Base(p.Name), path: p.Path()}
		folder.dir, err = top.OpenRoot(parent + "/.")
		if err != nil {
			return folder, withPath(err, filepath.Dir(folder.path))
		}
		if !isLink(folder.dir.Lstat(folder.name)) {
			return folder, nil
		}
		folder.dir.Close()
	}
	return p.follow(top)
}

// foldersAbove returns the folders on the way to the relative path name, outermost first.
func foldersAbove(name string) []string {
	var folders []string
	for i, char := range name {
		if char == filepath.Separator {
			folders = append(folders, name[:i])
		}
	}
	return folders
}

func isLink(info fs.FileInfo, err error) bool { return err == nil && info.Mode()&fs.ModeSymlink != 0 }

// open returns the file's folder, which the caller closes.
func (p Place) open() (openFolder, error) {
	top, err := OpenDir(p.Dir)
	if err != nil {
		return openFolder{}, err
	}
	defer top.Close()
	return p.locate(top)
}

// inFolder calls do with the file's folder open.
func (p Place) inFolder(do func(openFolder) error) error {
	folder, err := p.open()
	if err != nil {
		return err
	}
	defer folder.dir.Close()
	return do(folder)
}

// withPath puts the whole path into an error from an os.Root, which knows only a name.
func withPath(err error, path string) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return &fs.PathError{Op: "open", Path: path, Err: e.Err}
	}
	return err
}
