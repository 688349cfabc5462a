package state

import (
	"errors"
	"io/fs"
	"os"
	"time"

	"fleet/internal/hook"
	"fleet/internal/system/unixuser"
)

// PrepareLog gives the role a log folder that only its user can open. A nil owner
// means the user who runs fleet.
func (s *Store) PrepareLog(role string, owner *unixuser.Owner) error {
	info, err := s.logs.Lstat(role)
	if errors.Is(err, fs.ErrNotExist) {
		if err = s.logs.Mkdir(role, 0o700); err == nil {
			info, err = s.logs.Lstat(role)
		}
	}
	if err != nil {
		return err
	}
	if !info.IsDir() {
		return errors.New("it is not a folder")
	}
	if !unixuser.IsRoot() || owner == nil || unixuser.OwnerOf(info).UID == owner.UID {
		return nil
	}
	return s.handOver(role, *owner)
}

// handOver changes the owner of a log folder. The last user could have left
// anything in it, so its log is renamed out of the way, and never chowned.
func (s *Store) handOver(role string, owner unixuser.Owner) error {
	logs, err := s.logs.OpenRoot(role)
	if err != nil {
		return err
	}
	defer logs.Close()
	if err := logs.Rename(hook.LogName, hook.RotatedName(hook.LogName, time.Now())); err != nil && !os.IsNotExist(err) {
		return err
	}
	// A hook that runs after the state was deleted makes these for itself alone.
	for _, above := range []string{".", logsName} {
		if info, err := s.root.Stat(above); err == nil && info.Mode()&0o011 != 0o011 {
			err = s.root.Chmod(above, info.Mode().Perm()|0o011)
			if err != nil {
				return err
			}
		}
	}
	return logs.Chown(".", owner.UID, owner.GID)
}
