package state

import (
	"errors"
	"io/fs"
	"slices"

	"fleet/internal/diag"
)

// Keep is how many entries the history holds whole. Stops and resumes are counted apart, so that they
// push no sync out. Of an older entry, only the bytes from before fleet stay.
const Keep = 20

// Recover returns the record, once it has tidied up after a killed process and
// set aside whatever is damaged.
func (s *Store) Recover() (*Record, error) { return s.RecoverFrom(nil) }

// RecoverFrom is [Store.Recover] for a caller that has read the record before it held the mutex, and has not changed
// it. If early is nil or outdated, the record is read again.
func (s *Store) RecoverFrom(early *Record) (*Record, error) {
	if early != nil && s.StillHolds(early.Stamp()) {
		early.Warnings = s.Warnings
		return early, nil
	}
	r, err := s.ReadRecord()
	if err != nil {
		return nil, err
	}
	for name, why := range r.damaged {
		if errors.Is(why, fs.ErrPermission) {
			return nil, diag.Errorf("cannot read the state: %w", why).
				Hintf("another user, such as root, synced last; run as that user, or chown -R %s", s.Dir)
		}
		if err := s.setAside(s.place(name), why); err != nil {
			return nil, err
		}
	}
	r.Warnings = s.Warnings
	if r.killed == nil {
		return r, nil
	}
	r.killed.Interrupted = true
	for _, c := range slices.Concat(r.killed.Changes, r.unreached) {
		for _, file := range c.Files {
			// A staged copy that cannot be removed is in nobody's way.
			_ = c.PlaceOf(file.Path).Sweep()
		}
	}
	written := countFiles(r.killed.Changes)
	planned := diag.Count(written+countFiles(r.unreached), "file")
	r.Warnings.Add(diag.Pos{}, "the last %s did not finish: it wrote %d of %s", r.killed.Command, written, planned)
	return r, s.finish(r.killed, r, true)
}

// Begin numbers the entry and makes it durable. No file may be replaced before
// it returns.
func (s *Store) Begin(e *Entry) error {
	files, err := s.entryFiles()
	if err != nil {
		return err
	}
	// The audit record may outlive the history, and none of its files is ever overwritten.
	audits, _ := s.numberedFiles(auditName)
	e.ID = 1
	for _, f := range slices.Concat(files, audits) {
		e.ID = max(e.ID, f.id+1)
	}
	return s.writeEntry(entryName(e.ID, pendingSuffix), e)
}

// Finish records what became of the entry. An entry that changed nothing leaves the history.
func (s *Store) Finish(e *Entry, r *Record, replaced Replaced) error {
	unreached := e.settle(r, replaced)
	return s.finish(e, r, len(unreached) > 0 || e.Interrupted)
}

func (s *Store) finish(e *Entry, r *Record, rewrite bool) error {
	if err := s.SaveRecord(r); err != nil {
		return err
	}
	pending := entryName(e.ID, pendingSuffix)
	if len(e.Changes) == 0 {
		return s.root.Remove(pending)
	}
	if rewrite {
		if err := s.writeEntry(pending, e); err != nil {
			return err
		}
	}
	if err := s.writeAudit(e); err != nil {
		return err
	}
	// If a crash undoes this rename, the entry is only recovered once more.
	if err := s.root.Rename(pending, entryName(e.ID, entrySuffix)); err != nil {
		return err
	}
	return s.prune()
}

func (s *Store) writeEntry(name string, e *Entry) error {
	data, err := s.encode(e)
	if err != nil {
		return err
	}
	return s.place(name).Write(data, 0o600)
}

func (s *Store) prune() error {
	files, err := s.entryFiles()
	if len(files) <= Keep {
		return err
	}
	var stops, others []entryFile
	for _, f := range files {
		var h Header
		if s.decode(f.name, &h, nil) == nil && h.IsStopOrResume() {
			stops = append(stops, f)
		} else {
			others = append(others, f)
		}
	}
	for _, kind := range [][]entryFile{stops, others} {
		for _, f := range kind[:max(0, len(kind)-Keep)] {
			err = errors.Join(err, s.trim(f))
		}
	}
	return err
}

// trim cuts an entry down to the bytes from before fleet. One that cannot be read
// might hold some, so it stays.
func (s *Store) trim(f entryFile) error {
	name := f.name
	var h Header
	if s.decode(name, &h, nil) == nil && h.Originals == 0 {
		return s.root.Remove(name)
	}
	if h.Originals == len(h.Roles) {
		return nil
	}
	if e, err := s.readEntry(name); err == nil {
		e.Changes = slices.DeleteFunc(e.Changes, func(c RoleChange) bool { return !c.holdsOriginal() })
		return s.writeEntry(name, e)
	}
	return nil
}
