package claude

import (
	"slices"

	"fleet/internal/confine"
	"fleet/internal/jsonedit"
	"fleet/internal/policy"
)

// SandboxOn reports whether the layers turn the sandbox on.
func (ls Layers) SandboxOn() bool {
	on, _ := ls.Effective("sandbox", "enabled")
	return IsTrue(on)
}

// SandboxOpening is a key that loosens a role's sandbox, and that the manifest does not ask for.
type SandboxOpening struct {
	Switch
	SandboxKey confine.Key
}

// SandboxOpenings returns the keys by which any file loosens the sandbox that a policy asks
// for. A key counts unless it is known to be harmless.
func (ls Layers) SandboxOpenings(p policy.Policy) []SandboxOpening {
	var found []SandboxOpening
	for _, layer := range ls.In(UserScope, ProjectScope, LocalScope, ManagedScope) {
		for _, value := range confine.Values(layer.Root()) {
			if value.Opens() && ls.addsOpening(layer, value, p) {
				found = append(found, SandboxOpening{Switch: layer.switchAt(value.Path...), SandboxKey: value.Key})
			}
		}
	}
	return found
}

// addsOpening reports whether a value is in force and goes beyond what the policy gives that key.
// Of a switch the strongest layer decides. Every layer adds to a list, and may add to any other key.
func (ls Layers) addsOpening(layer *Layer, value confine.Value, p policy.Policy) bool {
	if _, strongest := ls.Effective(value.Path...); value.Key.Direction == confine.Switch && strongest != layer {
		return false
	}
	wanted := settingsOf(p).Get(value.Path...)
	bySwitch := value.Key.Name == confine.KeyUnixSockets && p.Confine.AllowsUnixSockets()
	byConfine := bySwitch || (p.Confine != nil && value.Key.Written)
	if layer.Scope == ProjectScope {
		// A sync replaces the keys that the manifest decides, so a hand edit to one is reported as drift.
		return !byConfine && !wanted.Exists()
	}
	if byConfine {
		wanted = ls.Of(ProjectScope).Get(value.Path...)
	}
	return !includes(wanted, value.Node)
}

// includes reports whether whole is the same value as part, or a list with all of its entries.
func includes(whole, part jsonedit.Node) bool {
	if whole.Kind() != jsonedit.Array || part.Kind() != jsonedit.Array {
		return whole.Exists() && policy.SameJSON(whole.JSON(), part.JSON())
	}
	var entries [][]byte
	for _, entry := range whole.Items() {
		entries = append(entries, entry.JSON())
	}
	for _, entry := range part.Items() {
		if !slices.ContainsFunc(entries, func(other []byte) bool { return policy.SameJSON(other, entry.JSON()) }) {
			return false
		}
	}
	return true
}

// SandboxAllows reports whether a sandbox may let commands run without a rule. Builds
// differ in their default, so only an explicit false rules it out.
func (ls Layers) SandboxAllows() bool {
	auto, _ := ls.Effective("sandbox", "autoAllowBashIfSandboxed")
	return ls.SandboxOn() && !IsFalse(auto)
}
