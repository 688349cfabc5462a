package apply

import (
	"slices"
	"time"

	"fleet/internal/plan"
	"fleet/internal/policy/change"
	"fleet/internal/state"
)

// entry returns the history entry that can undo the writes.
func (run Run) entry(writes []*plan.Role) *state.Entry {
	entry := &state.Entry{Header: run.Header}
	entry.Time = time.Now().UTC()
	for _, r := range writes {
		entry.Changes = append(entry.Changes, roleChangeOf(r))
	}
	if unfinished := run.Store.Unfinished(run.Header); unfinished != nil {
		takeOver(entry, unfinished)
	}
	return entry
}

func roleChangeOf(r *plan.Role) state.RoleChange {
	roleChange := state.RoleChange{Target: r.Target, Before: r.Before, After: r.After, Notes: notesOf(r)}
	for _, file := range r.Files {
		roleChange.Files = append(roleChange.Files, state.FileChange{
			Path:    file.Path,
			Existed: file.Old.Exists,
			Old:     file.Old.Data,
			OldMode: file.OldMode,
			NewHash: state.Hash(file.New),
			NewMode: file.NewMode,
		})
	}
	return roleChange
}

// takeOver adds to entry the files that the interrupted command before it wrote, so that one
// rollback undoes the whole change. For a file that both write, entry keeps the bytes that it replaces.
func takeOver(entry, unfinished *state.Entry) {
	indexOf := make(map[string]int, len(entry.Changes))
	for i, c := range entry.Changes {
		indexOf[c.Dir] = i
	}
	for _, earlier := range unfinished.Changes {
		i, writtenAgain := indexOf[earlier.Dir]
		if !writtenAgain {
			earlier.Carried = true
			entry.Changes = append(entry.Changes, earlier)
			continue
		}
		current := &entry.Changes[i]
		changedOnlyRecord := len(earlier.Files) == 0
		finished := slices.DeleteFunc(earlier.Files, func(f state.FileChange) bool {
			return current.File(f.Path) != nil
		})
		if len(finished) > 0 || changedOnlyRecord {
			current.Files = append(finished, current.Files...)
			current.Before = earlier.Before
		}
	}
}

// notesOf returns the changes for the audit record that a role's two records do not show.
func notesOf(r *plan.Role) (notes []state.Event) {
	for _, c := range r.Changes {
		if c.Drift || (c.Kind == change.Lock && r.Before != nil) {
			notes = append(notes, state.Event{Op: c.Op, Kind: c.Kind, Value: c.Value, Drift: c.Drift})
		}
	}
	return notes
}
