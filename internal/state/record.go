package state

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"runtime"
	"slices"

	"fleet/internal/diag"
	"fleet/internal/hook/hookcmd"
	"fleet/internal/parallel"
)

// maxRecord is some two hundred times the record of 10,000 roles.
const maxRecord = 1 << 30

type recordLine struct {
	Target
	*Written
}

// Record is what fleet last wrote to every role. It may be read from several goroutines, but not changed.
type Record struct {
	// Warnings says what could not be read, and was done without.
	Warnings diag.List

	byDir map[string]recordLine
	dirty bool
	// public holds only the extras. It is nil unless the record itself may not be read.
	public *Record
	// unpublished is the extras of a role that public does not list.
	unpublished Extras
	// killed is the entry of a process that never finished, less the files in unreached.
	killed    *Entry
	unreached []RoleChange
	// damaged holds the files that could not be decoded, and why.
	damaged map[string]error
	stamp   RecordStamp
}

func newRecord() *Record {
	return &Record{byDir: map[string]recordLine{}, damaged: map[string]error{}}
}

// Get returns what was last written to the role in dir, or nil.
func (r *Record) Get(dir string) *Written { return r.byDir[dir].Written }

// Set records what t holds now; nil forgets it.
func (r *Record) Set(t Target, w *Written) {
	old := r.byDir[t.Dir]
	switch {
	case w == nil:
		r.dirty = r.dirty || old.Written != nil
		delete(r.byDir, t.Dir)
	case old.Target != t || !old.equal(w):
		r.byDir[t.Dir] = recordLine{t, w}
		r.dirty = true
	}
}

// KilledEarly reports whether the last command was killed before it changed a file.
func (r *Record) KilledEarly() bool { return r.killed != nil && len(r.killed.Changes) == 0 }

// Targets returns every recorded role, in order of path.
func (r *Record) Targets() []Target {
	targets := make([]Target, 0, len(r.byDir))
	for _, dir := range slices.Sorted(maps.Keys(r.byDir)) {
		targets = append(targets, r.byDir[dir].Target)
	}
	return targets
}

// Hooks returns the hook of every recorded role.
func (r *Record) Hooks() []hookcmd.Hook {
	hooks := make([]hookcmd.Hook, 0, len(r.byDir))
	for _, line := range r.byDir {
		hooks = append(hooks, line.Hook)
	}
	return hooks
}

// ReadRecord returns the record, with what a killed sync got done added to it.
func (d Dir) ReadRecord() (*Record, error) {
	format, err := d.readFormat()
	if err != nil {
		return nil, err
	}
	r := newRecord()
	if err := d.decodeRecord(recordName, r); err != nil {
		clear(r.byDir)
		r.doWithout(d, recordName, err)
		if errors.Is(err, fs.ErrPermission) {
			_ = d.decodeRecord(heldName, r) // Without it, a held role cannot be found.
			r.public = newRecord()
			_ = d.decodeRecord(publicName, r.public) // Without it, a run holds back what it would approve.
		}
	}
	format.upgradeRecord(r)
	if format.isOld() || r.public != nil {
		r.stamp = RecordStamp{}
	}
	if name := d.pendingName(); name != "" {
		r.stamp = RecordStamp{}
		if entry, err := d.readEntry(name); err != nil {
			r.doWithout(d, name, err)
		} else {
			r.killed = entry
			r.unreached = entry.settle(r, nil)
		}
	}
	return r, nil
}

func (r *Record) doWithout(d Dir, name string, err error) {
	if errors.Is(err, fs.ErrNotExist) {
		return
	}
	r.damaged[name] = err
	r.Warnings.Add(diag.Pos{File: d.path(name)}, "the state is corrupt or cannot be read: %w", err).
		Hintf("going on without it; hand edits will not be told from changes to the manifest")
}

func (d Dir) decodeRecord(name string, r *Record) error {
	found, err := d.place(name).Read(maxRecord)
	if err != nil {
		return err
	}
	texts := slices.Collect(bytes.Lines(found.Data))
	lines := make([]storedLine, len(texts))
	parallel.Each(context.Background(), len(texts), runtime.GOMAXPROCS(0), nil, func(i int) {
		if json.Unmarshal(texts[i], &lines[i]) != nil {
			lines[i] = storedLine{}
		}
	})
	for i, line := range lines {
		if line.Dir == "" || !line.valid() || !line.fillFrom(lines[:i]) {
			return fmt.Errorf("line %d is not a role's record", i+1)
		}
		line.Dir = d.Expand(line.Dir)
		r.byDir[line.Dir] = line.recordLine
	}
	r.stamp = stampOf(found.Data)
	return nil
}

// SaveRecord writes the record, if it has changed. Its public part also follows a change of the manifest's readers.
func (s *Store) SaveRecord(r *Record) error {
	if !r.dirty {
		if len(r.byDir) > 0 && r.public == nil && s.hasOtherReaders(publicName, r) {
			return s.savePublic(r)
		}
		return nil
	}
	err := s.savePublic(r)
	if err == nil {
		err = s.writeRecord(r)
	}
	r.dirty = err != nil
	return err
}

// SaveHeld lets the manifest's readers read the record of the roles whose files have a mistake, so that
// a role's own user can still run it. It leaves out settings and hooks, which can hold secrets.
func (s *Store) SaveHeld(r *Record, held func(*Written) bool) error {
	public := newRecord()
	for _, line := range r.byDir {
		if held(line.Written) {
			w := *line.Written
			w.Policy.Settings = nil
			w.Policy.Handlers = nil
			public.Set(line.Target, &w)
		}
	}
	if len(public.byDir) == 0 {
		return s.root.RemoveAll(heldName)
	}
	return s.writeForReaders(heldName, public, r)
}

func (s *Store) writeRecord(r *Record) error {
	data, err := s.encodeRecord(r)
	if err != nil {
		return err
	}
	return s.place(recordName).Write(data, 0o600)
}

func (d Dir) encodeRecord(r *Record) ([]byte, error) {
	var buf bytes.Buffer
	enc := newEncoder(&buf)
	first := firstLines{}
	previous := &Written{}
	for i, t := range r.Targets() {
		line := first.shorten(r.byDir[t.Dir], i+1)
		line.dropSharedWith(previous)
		previous = r.Get(t.Dir)
		line.Dir = d.Shorten(line.Dir)
		if err := enc.Encode(line); err != nil {
			return nil, err
		}
	}
	return buf.Bytes(), nil
}

func newEncoder(w io.Writer) *json.Encoder {
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	return enc
}
