package safefile

import (
	"os"
	"path/filepath"
)

// ReadAll is [Place.ReadAmong] for each of the names below p.Dir, and opens each folder on the way only once.
// It does not use p.Name. A result may lack its DirOwner and ID.
func (p Place) ReadAll(names []string, limit int) ([]Found, error) {
	folders := realFolders{top: p.Dir, opened: map[string]*os.Root{}}
	defer folders.close()
	all := make([]Found, len(names))
	for i, name := range names {
		p.Name = name
		found, ok := folders.read(p, limit)
		if !ok {
			var err error
			if found, err = p.ReadAmong(names, limit); err != nil {
				return nil, err
			}
		}
		all[i] = found
	}
	return all, nil
}

// realFolders holds open the folders below top that are reached without a symlink.
type realFolders struct {
	top string
	// opened has nil for what is missing, is no folder or is a symlink.
	opened map[string]*os.Root
}

// read reports false if there is a symlink on the way to the file, or any failure.
func (r realFolders) read(p Place, limit int) (found Found, ok bool) {
	folder := openFolder{dir: r.open(filepath.Dir(p.Name)), name: filepath.Base(p.Name), path: p.Path()}
	if folder.dir == nil || isLink(folder.dir.Lstat(folder.name)) {
		return found, false
	}
	var err error
	found.Content, found.Mode, err = folder.read(limit)
	return found, err == nil
}

// open returns the folder at a relative path, or nil. [Place.ReadAmong] reports what is wrong with it.
func (r realFolders) open(name string) *os.Root {
	dir, tried := r.opened[name]
	if tried {
		return dir
	}
	r.opened[name] = nil
	if name == "." {
		dir, _ = OpenDir(r.top)
	} else if parent := r.open(filepath.Dir(name)); parent != nil {
		dir, _ = enter(parent, filepath.Base(name), name)
	}
	r.opened[name] = dir
	return dir
}

func (r realFolders) close() {
	for _, dir := range r.opened {
		if dir != nil {
			dir.Close()
		}
	}
}
