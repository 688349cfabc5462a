package plan

import (
	"slices"

	"fleet/internal/policy/change"
)

// IsNew reports whether the plan gives a role its first settings file.
func (r *Role) IsNew() bool {
	return r.Action == Create && r.Before == nil
}

// IsUnlock reports whether c takes the whole of fleet's lock out of a role.
func IsUnlock(c change.Change) bool {
	return c.Op == unlockChange.Op && c.Kind == unlockChange.Kind && c.Value == unlockChange.Value
}

// SandboxParts lists the keys that fleet generates from confine and that the plan gives a new value.
// Changes leaves them out, since they follow from the manifest's own keys, so they have no effect of their own.
func (r *Role) SandboxParts() []change.Change {
	before := sandboxOf(r.Before).Settings
	op := change.Modify
	if before == nil {
		op = change.Add
	}
	var parts []change.Change
	for _, setting := range sandboxOf(r.After).Settings {
		if !slices.ContainsFunc(before, setting.Equal) {
			parts = append(parts, change.Change{Op: op, Kind: change.Confine, Value: change.DescribeSetting(setting)})
		}
	}
	return parts
}
