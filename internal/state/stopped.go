package state

import (
	"errors"
	"io/fs"
	"os"

	"fleet/internal/diag"
)

// stoppedName is the folder with an entry for each stopped role. Only an entry's name
// counts, so no damage to one can resume its role.
const stoppedName = "stopped"

// Stopped returns the names of the roles that are stopped.
func (d Dir) Stopped() (map[string]bool, error) {
	stopped := map[string]bool{}
	if info, err := os.Stat(d.path(stoppedName)); err != nil || !info.IsDir() {
		return stopped, nil //nolint:nilerr // Each stopped role's own file says so too.
	}
	entries, err := os.ReadDir(d.path(stoppedName))
	if err != nil {
		return nil, diag.Errorf("cannot tell which roles are stopped: %w", err).Hintf("let every user read that folder")
	}
	for _, entry := range entries {
		stopped[entry.Name()] = true
	}
	return stopped, nil
}

// SetStopped records that a role is stopped, or that it no longer is.
func (s *Store) SetStopped(role string, stopped bool) error {
	if err := s.require(stoppedName, fs.ModeDir); err != nil {
		return err
	}
	name := stoppedName + "/" + role
	if !stopped {
		return s.root.RemoveAll(name)
	}
	if _, err := s.root.Lstat(name); err == nil {
		return nil
	}
	// fleet run reads it as the role's user, whatever the umask of whoever stops the role.
	if err := errors.Join(s.root.MkdirAll(stoppedName, 0o755), s.root.Chmod(stoppedName, 0o755)); err != nil {
		return err
	}
	return s.place(name).Write(nil, 0o644)
}
