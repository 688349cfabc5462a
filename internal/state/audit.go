package state

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"fleet/internal/diag"
	"fleet/internal/policy"
	"fleet/internal/policy/change"
	"fleet/internal/system/safefile"
)

// The audit record has a file for each entry of the history, and is never cut. The file is
// written while the entry is still pending, so it is recovered after a crash as the entry is.

// Event is one thing that a role gained or lost. Programs rely on every field.
type Event struct {
	Op    change.Op   `json:"op"`
	Kind  change.Kind `json:"kind"`
	Value string      `json:"value"`
	// Drift means that this undid an edit by hand.
	Drift bool `json:"drift,omitempty"`
}

// auditLine is what one entry did to one role.
type auditLine struct {
	Role   string  `json:"role"`
	Dir    string  `json:"dir"`
	Events []Event `json:"changes"`
}

// RoleEntry is an entry of the history, and what it did to one role.
type RoleEntry struct {
	Header
	Role   string  `json:"role"`
	Events []Event `json:"changes"`
}

func auditFile(id int) string { return fmt.Sprintf("%s/%06d%s", auditName, id, entrySuffix) }

// events returns what a change of the file gave its role, and took from it.
func (f RoleChange) events() []Event {
	var before, after policy.Policy
	if f.Before != nil {
		before = f.Before.Policy
	}
	if f.After != nil {
		after = f.After.Policy
	}
	events := slices.Clone(f.Notes)
	for _, c := range change.Plain(before, after) {
		events = append(events, Event{Op: c.Op, Kind: c.Kind, Value: c.Value})
	}
	for _, file := range f.Files {
		if event, changed := fileEvent(f.Before.File(file.Path), f.After.File(file.Path)); changed {
			events = append(events, event)
		}
	}
	events = append(events, serverEvents(ExtrasOf(f.Before).Servers, ExtrasOf(f.After).Servers)...)
	for _, c := range change.RunChanges(ExtrasOf(f.Before).Run, ExtrasOf(f.After).Run) {
		events = append(events, Event{Op: c.Op, Kind: c.Kind, Value: c.Value})
	}
	return events
}

// serverEvents describes the step from one record of a role's servers to another.
func serverEvents(before, after map[string]string) []Event {
	var events []Event
	for _, name := range slices.Sorted(maps.Keys(before)) {
		if after[name] == "" {
			events = append(events, Event{Op: change.Remove, Kind: change.Server, Value: name})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(after)) {
		if before[name] == "" {
			events = append(events, Event{Op: change.Add, Kind: change.Server, Value: name})
		} else if before[name] != after[name] {
			events = append(events, Event{Op: change.Modify, Kind: change.Server, Value: name})
		}
	}
	return events
}

// fileEvent describes the step from one record of a file to another. Either may be nil.
func fileEvent(before, after *WrittenFile) (event Event, changed bool) {
	switch {
	case before == nil && after == nil:
		return Event{}, false
	case before == nil:
		return Event{Op: change.Add, Kind: after.Kind, Value: after.Path}, true
	case after == nil:
		return Event{Op: change.Remove, Kind: before.Kind, Value: before.Path}, true
	}
	return Event{Op: change.Modify, Kind: after.Kind, Value: after.Path}, *before != *after
}

func (d Dir) auditLines(e *Entry) (lines []auditLine) {
	for _, f := range e.Changes {
		if events := f.events(); len(events) > 0 && !f.Carried {
			lines = append(lines, auditLine{f.Role, d.Shorten(f.Dir), events})
		}
	}
	return lines
}

func (s *Store) writeAudit(e *Entry) error {
	header := e.Header
	header.Roles = nil
	data, err := encodeLines(header, s.auditLines(e))
	if err != nil {
		return err
	}
	if err := s.require(auditName, fs.ModeDir); err != nil {
		return err
	}
	if err := safefile.MakeDir(s.path(auditName), 0o700, nil); err != nil {
		return err
	}
	if err := s.require(auditFile(e.ID), regularFile); err != nil {
		return err
	}
	if err := s.place(auditFile(e.ID)).Sweep(); err != nil {
		return err
	}
	return s.place(auditFile(e.ID)).Write(data, 0o600)
}

// Audit returns, newest first, each entry that changed a role which matches, and a problem
// for each file that cannot be read. An entry without a sound audit file, such as a pending one,
// is read from the history.
func (d Dir) Audit(matches func(role string) bool) (entries []RoleEntry, damaged diag.List, err error) {
	if _, err := d.readFormat(); err != nil {
		return nil, nil, err
	}
	audits, errAudit := d.numberedFiles(auditName)
	history, errHistory := d.entryFiles()
	if err := errors.Join(errAudit, errHistory); err != nil {
		return nil, nil, unreadableHistory(err)
	}
	read := map[int]bool{}
	for _, f := range slices.Concat(audits, history) {
		if read[f.id] {
			continue
		}
		header, lines, err := d.readAudit(f)
		if err != nil {
			damaged.Add(diag.Pos{File: d.path(f.name)}, "the record of entry %d cannot be read: %w", f.id, err).
				Hintf("restore the file from a backup; the other entries stand")
			continue
		}
		read[f.id] = true
		for _, line := range lines {
			if matches(line.Role) {
				header.Roles = []string{line.Role}
				entries = append(entries, RoleEntry{Header: header, Role: line.Role, Events: line.Events})
			}
		}
	}
	slices.SortStableFunc(entries, func(a, b RoleEntry) int { return b.ID - a.ID })
	return entries, damaged, nil
}

func (d Dir) readAudit(f entryFile) (h Header, lines []auditLine, err error) {
	if strings.HasPrefix(f.name, auditName) {
		lines, err = decodeLines[auditLine](d, f.name, &h)
		return h, lines, err
	}
	e, err := d.readEntry(f.name)
	if err == nil && strings.HasSuffix(f.name, pendingSuffix) {
		e.Interrupted = true
		e.settle(&Record{byDir: map[string]recordLine{}}, nil)
	}
	return e.Header, d.auditLines(e), err
}
