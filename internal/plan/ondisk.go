package plan

import (
	"slices"

	"fleet/internal/claude"
	"fleet/internal/confine"
	"fleet/internal/policy"
	"fleet/internal/settings"
	"fleet/internal/state"
)

// ReachOnDisk returns what the role's file lets commands reach as it is now, or nil if the
// file does not confine them. The role is the one that the plan was made for.
func (r *Role) ReachOnDisk(role *policy.Role) *confine.Reach {
	if r.Action == None {
		return confine.ReachOf(role.Policy)
	}
	last := r.Before
	if last == nil && role.Confine != nil {
		// Without a record, the whole reach is read from the file.
		last = &state.Written{Policy: policy.Policy{Confine: &policy.Confinement{}}, Site: &confine.Site{}}
	}
	if last == nil || last.Policy.Confine == nil {
		return nil
	}
	found, err := r.Place().Read(settings.MaxSize)
	if err != nil {
		return nil
	}
	file := reparse(found.Content)
	written := settings.Empty()
	written.SetSettings(sandboxOf(last).Settings, nil)
	if !holdsSandbox(file, sandboxOf(last).Settings) {
		return nil
	}
	addedByHand := func(known []string, path ...string) []string {
		for _, entry := range file.Texts(path...) {
			if !slices.Contains(written.Texts(path...), entry) && !slices.Contains(known, entry) {
				known = append(known, entry)
			}
		}
		return known
	}
	reach := confine.ReachOf(last.Policy)
	reach.Write = addedByHand(reach.Write, policy.DirectoriesPath...)
	reach.Write = addedByHand(reach.Write, "sandbox", "filesystem", "allowWrite")
	reach.Read = addedByHand(reach.Read, "sandbox", "filesystem", "allowRead")
	reach.Domains = addedByHand(reach.Domains, "sandbox", "network", "allowedDomains")
	reach.UnixSockets = claude.IsTrue(file.Get(confine.Key{Name: confine.KeyUnixSockets}.Path()...))
	return reach
}

// holdsSandbox reports whether Claude Code would load the file and turn its sandbox on,
// with none of the written switches reversed.
func holdsSandbox(file settings.File, written []policy.Setting) bool {
	if !file.Loadable() || file.Dropped() != nil || !claude.IsTrue(file.Get("sandbox", "enabled")) {
		return false
	}
	return !slices.ContainsFunc(written, func(s policy.Setting) bool {
		value := file.Get(s.Path...)
		return value.Exists() && claude.TypeOf(value) == policy.Bool && !policy.SameJSON(value.JSON(), s.Value)
	})
}
