package safefile

import (
	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"

	"fleet/internal/system/unixuser"
)

// Staged is the first half of a [Place.Swap]: the new bytes stand beside the file.
// It holds two descriptors until Commit, which must be called.
type Staged struct {
	openFolder openFolder
	old        Content
	// next is nil if the file is to be removed.
	next *renameio.PendingFile
}

// Stage begins a [Place.Swap], and leaves the file itself as it is.
func (p Place) Stage(old, next Content, fresh Fresh) (*Staged, error) {
	if !old.Exists {
		if err := p.makeFolders(fresh.Owner); err != nil {
			return nil, err
		}
	}
	folder, err := p.open()
	if err != nil {
		return nil, err
	}
	staged := &Staged{openFolder: folder, old: old}
	if !next.Exists {
		return staged, nil
	}
	if info, err := folder.dir.Lstat(folder.name); err == nil && info.Mode().IsRegular() {
		fresh.Owner = new(unixuser.OwnerOf(info))
		if !fresh.ForceMode || fresh.Mode == info.Mode().Perm() {
			fresh.Mode = info.Mode().Perm()
			fresh.acl = folder.acl()
		}
	} else if !unixuser.IsRoot() {
		fresh.Owner = nil
	}
	if staged.next, err = folder.stage(next.Data, fresh); err != nil {
		folder.dir.Close()
		return nil, err
	}
	return staged, nil
}

// Commit finishes the swap. Whether or not it fails, nothing stays staged.
func (staged *Staged) Commit() error {
	folder := staged.openFolder
	defer folder.dir.Close()
	unchanged := func() error { return folder.requireContent(staged.old) }
	if staged.next != nil {
		return folder.replace(staged.next, unchanged)
	}
	if err := unchanged(); err != nil {
		return err
	}
	return folder.commit(func() error { return folder.dir.Remove(folder.name) })
}

func (folder openFolder) stage(data []byte, fresh Fresh) (staged *renameio.PendingFile, err error) {
	err = step(Stage, folder.path, func() (err error) {
		// It starts private, since it has the wrong owner until the chown.
		private := renameio.WithPermissions(0o600)
		staged, err = renameio.NewPendingFile(folder.name, renameio.WithRoot(folder.dir), private)
		return err
	})
	if err != nil {
		return nil, err
	}
	err = step(Fill, folder.path, func() error {
		_, err := staged.Write(data)
		return err
	})
	if err == nil {
		err = step(Own, folder.path, func() error { return setOwnerAndMode(staged, fresh) })
	}
	if err != nil {
		_ = staged.Cleanup() // What it cannot remove, Sweep will.
		return nil, err
	}
	return staged, nil
}

func (folder openFolder) replace(staged *renameio.PendingFile, stillWanted func() error) error {
	defer staged.Cleanup() //nolint:errcheck // What it cannot remove, Sweep will.
	if err := step(SyncFile, folder.path, staged.Sync); err != nil {
		return err
	}
	// This comes last, since the flush takes long enough for somebody else to write.
	if err := stillWanted(); err != nil {
		return err
	}
	return folder.commit(staged.CloseAtomicallyReplace)
}

func setOwnerAndMode(staged *renameio.PendingFile, fresh Fresh) error {
	info, err := staged.Stat()
	if err == nil && fresh.Owner != nil && *fresh.Owner != unixuser.OwnerOf(info) {
		err = staged.Chown(fresh.Owner.UID, fresh.Owner.GID)
	}
	if err != nil {
		return err
	}
	if fresh.acl != nil {
		// It sets the mode too. By itself the mode would give the group what the ACL's mask allows.
		return unix.Fsetxattr(int(staged.Fd()), aclAttribute, fresh.acl, 0)
	}
	return staged.Chmod(fresh.Mode)
}

const aclAttribute = "system.posix_acl_access"

// acl returns the file's POSIX ACL, or nil if it has none.
func (folder openFolder) acl() []byte {
	f, _, err := folder.open()
	if err != nil {
		return nil
	}
	defer f.Close()
	size, err := unix.Fgetxattr(int(f.Fd()), aclAttribute, nil)
	if err != nil || size == 0 {
		return nil
	}
	acl := make([]byte, size)
	if size, err = unix.Fgetxattr(int(f.Fd()), aclAttribute, acl); err != nil {
		return nil
	}
	return acl[:size]
}
