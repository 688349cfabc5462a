package safefile

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"fleet/internal/account"
	"fleet/internal/diag"
)

// ErrChanged means that somebody else wrote the file after it was read.
var ErrChanged = errors.New("changed while fleet was working, so it was left alone")

// Fresh is the mode and owner for a file that does not exist yet, and the owner
// for its folders. Only root gives things away; nil leaves them their maker's.
type Fresh struct {
	Mode  fs.FileMode
	Owner *account.Owner
}

// Swap replaces old with next, or removes the file if next does not exist. At any
// moment, and after a crash, the file holds one or the other. It keeps its mode
// and owner. If it no longer holds old, Swap fails with ErrChanged.
func (p Place) Swap(old, next Content, fresh Fresh) error {
	if !old.Exists {
		if err := p.makeFolders(fresh.Owner); err != nil {
			return err
		}
	}
	return p.at(func(s spot) error {
		unchanged := func() error { return s.expect(old) }
		if !next.Exists {
			if err := unchanged(); err != nil {
				return err
			}
			return s.commit(func() error { return s.dir.Remove(s.name) })
		}
		if info, err := s.dir.Lstat(s.name); err == nil && info.Mode().IsRegular() {
			fresh = Fresh{info.Mode().Perm(), new(account.OwnerOf(info))}
		} else if !account.IsRoot() {
			fresh.Owner = nil
		}
		return s.write(next.Data, fresh, unchanged)
	})
}

// Write replaces the file whatever it holds. It is for files that only fleet writes.
func (p Place) Write(data []byte, mode fs.FileMode) error {
	return p.at(func(s spot) error { return s.write(data, Fresh{Mode: mode}, func() error { return nil }) })
}

// SetAside renames whatever stands at the place, by adding suffix.
func (p Place) SetAside(suffix string) error {
	return p.at(func(s spot) error {
		if s.linked {
			return diag.Errorf("%s is a symlink to something that is not fleet's to rename", s.path).Hintf("remove the link")
		}
		return s.commit(func() error { return s.dir.Rename(s.name, s.name+suffix) })
	})
}

// Sweep removes the staged copies of the file that a killed process left.
func (p Place) Sweep() error { return unlessMissing(p.at(spot.sweep)) }

func (s spot) sweep() error {
	dir, err := s.dir.Open(".")
	if err != nil {
		return err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(0)
	for _, name := range names {
		if IsStaged(name, s.name) {
			err = errors.Join(err, s.dir.Remove(name))
		}
	}
	return err
}

// IsStaged reports whether name is one that renameio gives to a staged copy of a
// file whose name ends in suffix: a dot, the name and a random 63-bit number.
func IsStaged(name, suffix string) bool {
	const fewestDigits = 12 // More than a person's backup has, and all but one in ten million of renameio's.
	stem := strings.TrimRight(name, "0123456789")
	return strings.HasPrefix(stem, ".") && strings.HasSuffix(stem, suffix) && len(name)-len(stem) >= fewestDigits
}

func (p Place) makeFolders(owner *account.Owner) error {
	top, err := OpenOrMakeDir(p.Dir, owner)
	if err != nil {
		return err
	}
	defer top.Close()
	if filepath.Dir(p.Name) == "." {
		return nil
	}
	return makeDirIn(top, filepath.Dir(p.Path()), 0o755, owner)
}

func (s spot) expect(old Content) error {
	now, err := s.read(len(old.Data))
	if errors.Is(err, ErrUnfit) || err == nil && !now.Equal(old) {
		return s.changed()
	}
	return err
}

func (s spot) changed() error {
	return diag.Errorf("%s %w", s.path, ErrChanged).Hintf("run the command again")
}

func (s spot) write(data []byte, fresh Fresh, stillWanted func() error) error {
	var staged *renameio.PendingFile
	err := step(Stage, s.path, func() (err error) {
		// It starts private, since it has the wrong owner until the chown.
		staged, err = renameio.NewPendingFile(s.name, renameio.WithRoot(s.dir), renameio.WithPermissions(0o600))
		return err
	})
	if err != nil {
		return err
	}
	defer staged.Cleanup() //nolint:errcheck // What it cannot remove, Sweep will.

	if err := step(Fill, s.path, func() error { _, err := staged.Write(data); return err }); err != nil {
		return err
	}
	if err := step(Own, s.path, func() error { return own(staged, fresh) }); err != nil {
		return err
	}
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
	if err == nil && fresh.Owner != nil && *fresh.Owner != account.OwnerOf(info) {
		err = staged.Chown(fresh.Owner.UID, fresh.Owner.GID)
	}
	if err != nil {
		return err
	}
	return staged.Chmod(fresh.Mode)
}

// commit makes one change to the folder's entries, and makes it durable.
func (s spot) commit(change func() error) error {
	if err := step(Rename, s.path, change); err != nil {
		return err
	}
	return syncDir(s.dir, s.path)
}
