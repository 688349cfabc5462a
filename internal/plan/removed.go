package plan

import (
	"slices"

	"fleet/internal/manifest"
	"fleet/internal/policy"
	"fleet/internal/settings"
	"fleet/internal/state"
	"fleet/internal/system/safefile"
)

// RemovedRole is a role that was synced once, and that the manifest no longer has on
// this host. Its file is not touched.
type RemovedRole struct {
	state.Target
	Locked bool
	// Gone means that its folder no longer exists.
	Gone bool
	// Elsewhere means that the manifest still has it, for other hosts.
	Elsewhere bool
	// AboveCeiling means that it was left with more than forbid and require now permit.
	AboveCeiling bool
}

// Unlocked reports whether an agent could still be started there, with no lock.
func (l RemovedRole) Unlocked() bool { return !l.Locked && !l.Gone }

// Open reports whether an agent could still be started there, with no lock or above the ceiling.
func (l RemovedRole) Open() bool { return l.Unlocked() || (l.AboveCeiling && !l.Gone) }

// RemovedRoles returns the recorded files that no role on host has.
func RemovedRoles(record *state.Record, m *manifest.Manifest, host string) []RemovedRole {
	here := m.OnHost(host)
	listed := make(map[string]bool, len(here))
	for _, r := range here {
		listed[r.Dir] = true
	}
	targets := slices.DeleteFunc(record.Targets(), func(t state.Target) bool { return listed[t.Dir] })
	if len(targets) == 0 {
		return nil
	}
	// A role may have come back to the same file by another path.
	inUse := make(map[safefile.ID]bool, len(here))
	for _, r := range here {
		found, _ := state.TargetOf(r).Place().Read(0) // Only its ID is wanted.
		inUse[found.ID] = true
	}
	var removed []RemovedRole
	for _, t := range targets {
		if found, err := t.Place().Read(settings.MaxSize); !inUse[found.ID] {
			removed = append(removed, RemovedRole{
				Target:       t,
				Locked:       locked(found.Content, record.Get(t.Dir)),
				Gone:         err == nil && found.DirOwner == nil,
				Elsewhere:    slices.ContainsFunc(m.Roles, func(r *policy.Role) bool { return r.Dir == t.Dir }),
				AboveCeiling: aboveCeiling(m, found.Content, record.Get(t.Dir).Policy),
			})
		}
	}
	return removed
}

// aboveCeiling judges a role by its last sync, which its runs hold, and by the rules that its file holds now.
func aboveCeiling(m *manifest.Manifest, c safefile.Content, last policy.Policy) bool {
	if !m.Permits(last) {
		return true
	}
	file, err := settings.Parse("", c.Data)
	if err != nil || !c.Exists {
		return false // Such a role is reported for having no lock.
	}
	onDisk := file.Policy(last)
	last.Allow = onDisk.Allow
	last.Deny = onDisk.Deny
	return !m.Permits(last)
}

func locked(c safefile.Content, last *state.Written) bool {
	file, err := settings.Parse("", c.Data)
	if last == nil {
		last = &state.Written{}
	}
	return err == nil && file.Locked(last.Hook.Program)
}
