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
	s, err := p.open()
	if err != nil {
		return nil, err
	}
	staged := &Staged{openFolder: s, old: old}
	if !next.Exists {
		return staged, nil
	}
	if info, err := s.dir.Lstat(s.name); err == nil && info.Mode().IsRegular() {
		fresh.Owner = new(unixuser.OwnerOf(info))
		if !fresh.ForceMode || fresh.Mode == info.Mode().Perm() {
			fresh.Mode = info.Mode().Perm()
			fresh.acl = s.acl()
		}
	} else if !unixuser.IsRoot() {
		fresh.Owner = nil
	}
	if staged.next, err = s.stage(next.Data, fresh); err != nil {
		s.dir.Close()
		return nil, err
	}
	return staged, nil
}

// Commit finishes the swap. Whether or not it fails, nothing stays staged.
func (staged *Staged) Commit() error {
	s := staged.openFolder
	defer s.dir.Close()
	unchanged := func() error { return s.expect(staged.old) }
	if staged.next != nil {
		return s.replace(staged.next, unchanged)
	}
	if err := unchanged(); err != nil {
		return err
	}
	return s.commit(func() error { return s.dir.Remove(s.name) })
}

func (s openFolder) stage(data []byte, fresh Fresh) (staged *renameio.PendingFile, err error) {
	err = step(Stage, s.path, func() (err error) {
		// It starts private, since it has the wrong owner until the chown.
		staged, err = renameio.NewPendingFile(s.name, renameio.WithRoot(s.dir), renameio.WithPermissions(0o600))
		return err
	})
	if err != nil {
		return nil, err
	}
	err = step(Fill, s.path, func() error { _, err := staged.Write(data); return err })
	if err == nil {
		err = step(Own, s.path, func() error { return own(staged, fresh) })
	}
	if err != nil {
		_ = staged.Cleanup() // What it cannot remove, Sweep will.
		return nil, err
	}
	return staged, nil
}

func (s openFolder) replace(staged *renameio.PendingFile, stillWanted func() error) error {
	defer staged.Cleanup() //nolint:errcheck // What it cannot remove, Sweep will.
	if err := step(SyncFile, s.path, staged.Sync); err != nil {
		return err
	}
	// This comes last, since the flush takes long enough for somebody else to write.
	if err := stillWanted(); err != nil {
		return err
	}
	return s.commit(staged.CloseAtomicallyReplace)
}

func own(staged *renameio.PendingFile, fresh Fresh) error {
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
func (s openFolder) acl() []byte {
	f, _, err := s.open()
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
