package state

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"fleet/internal/diag"
	"fleet/internal/system/safefile"
)

const (
	// stoppedName is the folder with a mark for each stopped role. Only a mark's name
	// counts, so no damage to one can resume its role.
	stoppedName = "stopped"
	// stoppingName is the folder with a list of roles for each stop that has not become marks yet.
	// One rename makes a list count, so a stop that is killed stops all its roles or none.
	stoppingName = "stopping"
	// stopListSuffix ends the name of such a list.
	stopListSuffix = ".list"
)

// Stopped returns the names of the roles that are stopped.
func (d Dir) Stopped() (map[string]bool, error) {
	// A list or a batch is removed only once its marks exist, so reading the marks last misses no stop.
	_, listed, listErr := d.readStopLists()
	_, batched, batchErr := d.readStopBatches()
	marked, markErr := d.namesIn(stoppedName)
	if err := errors.Join(listErr, batchErr, markErr); err != nil {
		return nil, diag.Errorf("cannot tell which roles are stopped: %w", err).Hintf("let every user read that folder")
	}
	stopped := map[string]bool{}
	for _, role := range slices.Concat(listed, batched, marked) {
		if !strings.HasPrefix(role, batchPrefix) {
			stopped[role] = true
		}
	}
	return stopped, nil
}

// namesIn lists a folder of stops. One that is missing or damaged is empty, since each stopped role's
// own file holds the stop too.
func (d Dir) namesIn(folder string) ([]string, error) {
	if info, err := os.Stat(d.path(folder)); err != nil || !info.IsDir() {
		return nil, nil //nolint:nilerr // The comment above says why.
	}
	entries, err := os.ReadDir(d.path(folder))
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names, err
}

// readStopLists returns the paths of the lists below the state directory, and the roles in them.
func (d Dir) readStopLists() (lists, roles []string, err error) {
	names, err := d.namesIn(stoppingName)
	if err != nil {
		return nil, nil, err
	}
	for _, name := range names {
		if !strings.HasSuffix(name, stopListSuffix) {
			continue
		}
		list := stoppingName + "/" + name
		found, err := d.place(list).Read(maxRecord)
		if errors.Is(err, safefile.ErrUnfit) {
			continue
		} else if err != nil {
			return nil, nil, err
		}
		lists = append(lists, list)
		for role := range strings.FieldsSeq(string(found.Data)) {
			if isFileName(role) {
				roles = append(roles, role)
			}
		}
	}
	return lists, roles, nil
}

func isFileName(name string) bool {
	const longestName = 255
	return !strings.ContainsAny(name, "/\x00") && !strings.HasPrefix(name, ".") && len(name) <= longestName
}

// MarkStopped records that all the roles are stopped, in one step. It needs no mutex. Where the disk has
// no room for their list it writes a batch, which takes only empty files. If even that fails, it marks
// as many roles as it can.
func (d Dir) MarkStopped(roles []string) error {
	list := rand.Text() + stopListSuffix
	if d.writeForAll(stoppingName, list, []byte(strings.Join(roles, "\n")+"\n")) == nil {
		return nil
	}
	if d.writeStopBatch(roles) == nil {
		return nil
	}
	return d.writeMarks(roles...)
}

func (d Dir) writeMarks(roles ...string) error {
	for _, role := range roles {
		if _, err := os.Lstat(d.path(stoppedName + "/" + role)); err == nil {
			continue
		}
		if err := d.writeForAll(stoppedName, role, nil); err != nil {
			return err
		}
	}
	return nil
}

// writeForAll writes a file that fleet run can read as any role's user, whatever the umask of this process.
func (d Dir) writeForAll(folder, name string, data []byte) error {
	root, err := safefile.OpenOrMakeDir(d.path(folder), nil)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.Chmod(".", 0o755); err != nil {
		return err
	}
	return d.place(folder+"/"+name).Write(data, 0o644)
}

// settleStops turns the lists and the batches of stops into marks, so that each of their roles can be resumed.
func (s *Store) settleStops() error {
	err := errors.Join(s.require(stoppedName, fs.ModeDir), s.require(stoppingName, fs.ModeDir))
	if err != nil {
		return err
	}
	// On a full disk a mark can still be made, but its folder cannot. If this fails, the first mark tries again.
	_ = safefile.MakeDir(s.path(stoppedName), 0o755, nil)
	// What a killed stop staged is in nobody's way, and neither folder need exist.
	_ = s.sweep(stoppedName, "")
	_ = s.sweep(stoppingName, stopListSuffix)

	lists, roles, err := s.readStopLists()
	if err != nil {
		return err
	}
	if err := s.writeMarks(roles...); err != nil {
		return err
	}
	for _, list := range lists {
		if err := s.root.Remove(list); err != nil {
			return err
		}
	}
	return s.settleStopBatches()
}

// SetStopped records that a role is stopped, or that it no longer is.
func (s *Store) SetStopped(role string, stopped bool) error {
	if stopped {
		return s.writeMarks(role)
	}
	if s.unsettledStops != nil {
		return diag.Errorf("cannot end a stop, since an earlier one is not fully recorded: %w", s.unsettledStops)
	}
	return s.root.RemoveAll(stoppedName + "/" + role)
}
