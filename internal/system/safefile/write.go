package safefile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"fleet/internal/diag"
	"fleet/internal/system/unixuser"
)

// ErrChanged means that somebody else wrote the file after it was read.
var ErrChanged = errors.New("changed while fleet was working, so it was left alone")

// Fresh is the mode and owner for a file that does not exist yet, and the owner
// for its folders. Only root can set an owner. With a nil Owner, they belong to whoever creates them.
type Fresh struct {
	Mode  fs.FileMode
	Owner *unixuser.Owner
	// ForceMode gives Mode to a file that exists already, too. Such a file loses its ACL if its mode changes.
	ForceMode bool
	// acl is that of the file which is replaced.
	acl []byte
}

// Swap replaces old with next, or removes the file if next does not exist. At any
// moment, and after a crash, the file holds one or the other. It keeps its mode,
// owner and ACL. If it no longer holds old, Swap fails with ErrChanged.
func (p Place) Swap(old, next Content, fresh Fresh) error {
	staged, err := p.Stage(old, next, fresh)
	if err != nil {
		return err
	}
	return staged.Commit()
}

// Write replaces the file whatever it holds. It is for files that only fleet writes.
func (p Place) Write(data []byte, mode fs.FileMode) error {
	return p.WriteAs(data, Fresh{Mode: mode})
}

// WriteAs is [Place.Write] for a file that may belong to another user.
func (p Place) WriteAs(data []byte, fresh Fresh) error {
	return p.inFolder(func(folder openFolder) error {
		staged, err := folder.stage(data, fresh)
		if err != nil {
			return err
		}
		return folder.replace(staged, func() error { return nil })
	})
}

// SetAside renames whatever stands at the place, by adding suffix.
func (p Place) SetAside(suffix string) error {
	return p.inFolder(func(folder openFolder) error {
		if folder.linked {
			return diag.Errorf("%s is a symlink to something that is not fleet's to rename", folder.path).
				Hintf("remove the link")
		}
		return folder.commit(func() error { return folder.dir.Rename(folder.name, folder.name+suffix) })
	})
}

func (p Place) makeFolders(owner *unixuser.Owner) error {
	top, err := OpenOrMakeDir(p.Dir, owner)
	if err != nil {
		return err
	}
	defer top.Close()
	for _, folder := range foldersAbove(p.Name) {
		if isFolderOrLink(top, folder) {
			continue
		}
		parent, err := Place{Dir: p.Dir, Name: folder, Follow: p.Follow}.locate(top)
		if err != nil {
			return err
		}
		err = makeDirIn(parent.dir, filepath.Join(filepath.Dir(parent.path), parent.name), 0o755, owner)
		parent.dir.Close()
		if err != nil {
			return err
		}
	}
	return nil
}

func isFolderOrLink(top *os.Root, name string) bool {
	info, err := top.Lstat(name)
	return err == nil && info.Mode()&(fs.ModeDir|fs.ModeSymlink) != 0
}

func (folder openFolder) requireContent(old Content) error {
	now, _, err := folder.read(len(old.Data))
	if errors.Is(err, ErrUnfit) || (err == nil && !now.Equal(old)) {
		return folder.changed()
	}
	return err
}

func (folder openFolder) changed() error {
	return diag.Errorf("%s %w", folder.path, ErrChanged).Hintf("run the command again")
}

// commit makes one change to the folder's entries, and makes it durable.
func (folder openFolder) commit(change func() error) error {
	if err := step(Rename, folder.path, change); err != nil {
		return err
	}
	return syncDir(folder.dir, folder.path)
}
