package plan

import (
	"slices"

	"fleet/internal/policy"
	"fleet/internal/policy/change"
	"fleet/internal/state"
)

// Only fleet run applies some entries under confine, such as a toolchain or a variable. A change
// to one can leave the settings file as it is, and then the record is all that holds it.

// confinementOf returns the confinement in a record, which may be nil.
func confinementOf(record *state.Written) *policy.Confinement {
	if record == nil {
		return nil
	}
	return record.Policy.Confine
}

// confinementChanges describes the step from the confinement in one record to that in another.
// Without an earlier record there is no such step.
func confinementChanges(from, to *state.Written) []change.Change {
	if from == nil {
		return nil
	}
	states := change.States{
		OnDisk: policy.Policy{Confine: confinementOf(from)},
		Wanted: policy.Policy{Confine: confinementOf(to)},
	}
	return states.Changes()
}

// confinementAfterUndo returns current without the entries that undone added, and with those that it removed.
func confinementAfterUndo(current *policy.Confinement, undone state.RoleChange) *policy.Confinement {
	before := confinementOf(undone.Before)
	after := confinementOf(undone.After)
	if current == nil || before == nil || after == nil {
		return current
	}
	wasAdded := func(item policy.ConfineItem) bool {
		return slices.Contains(after.Items, item) && !slices.Contains(before.Items, item)
	}
	items := slices.DeleteFunc(slices.Clone(current.Items), wasAdded)
	for _, item := range before.Items {
		if !slices.Contains(after.Items, item) && !slices.Contains(items, item) {
			items = append(items, item)
		}
	}
	return &policy.Confinement{Items: items}
}

// withPublicOpenings adds the entries that only fleet run applies to what is on disk, for a user who may not read
// the role's record. They would otherwise look like gains that were never synced.
func (s Sync) withPublicOpenings(states change.States, r *Role) change.States {
	if r.Before == nil && states.OnDisk.Confine != nil {
		items := slices.Concat(states.OnDisk.Confine.Items, s.Record.PublicOpenings(r.Dir))
		states.OnDisk.Confine = &policy.Confinement{Items: items}
	}
	return states
}
