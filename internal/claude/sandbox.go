package claude

import (
	"bytes"
	"slices"

	"fleet/internal/policy"
)

// SandboxOn reports whether the layers turn the sandbox on.
func (ls Layers) SandboxOn() bool {
	on, _ := ls.Effective("sandbox", "enabled")
	return IsTrue(on)
}

// SandboxOpenings returns the keys by which other files loosen the sandbox of the role's
// own file. Every layer adds to a list, and of a switch the strongest layer decides.
func (ls Layers) SandboxOpenings() (found []Switch) {
	own := ls.Of(ProjectScope)
	for _, key := range policy.SandboxKeys {
		path := key.Path()
		if n, l := ls.Effective(path...); !key.List && l != nil && l.Scope != ProjectScope && key.Loosens(n.JSON()) && !bytes.Equal(n.JSON(), own.Get(path...).JSON()) {
			found = append(found, l.switchAt(path...))
		}
		for _, l := range ls.In(UserScope, LocalScope, ManagedScope) {
			foreign := func(item string) bool { return !slices.Contains(own.Texts(path...), item) }
			if key.List && key.Opens && slices.ContainsFunc(l.Texts(path...), foreign) {
				found = append(found, l.switchAt(path...))
			}
		}
	}
	return found
}

// SandboxAllows reports whether a sandbox may let commands run without a rule. Builds
// differ in their default, so only an explicit false rules it out.
func (ls Layers) SandboxAllows() bool {
	auto, _ := ls.Effective("sandbox", "autoAllowBashIfSandboxed")
	return ls.SandboxOn() && !IsFalse(auto)
}
