package check

import (
	"slices"
	"strconv"

	"fleet/internal/policy"
	"fleet/internal/rule"
)

// confining holds the value of each sandbox key that keeps commands inside.
var confining = map[string]bool{"enabled": true, "allowUnsandboxedCommands": false}

func (s *subject) sandbox() {
	for key, value := range confining {
		path := []string{"sandbox", key}
		wanted := slices.ContainsFunc(s.role.Settings, func(owned policy.Setting) bool {
			return slices.Equal(owned.Path, path) && string(owned.Value) == strconv.FormatBool(value)
		})
		if n, l := s.effective(path...); wanted && l != nil && l.scope > roleScope && isTrue(n) != value {
			s.add(cause(OutsideSandbox, n.Pos(), "overrides the manifest's sandbox.%s, so commands can run outside the sandbox", key).
				hint("remove sandbox.%s from this file", key))
		}
	}
	auto, _ := s.effective("sandbox", "autoAllowBashIfSandboxed")
	if on, l := s.effective("sandbox", "enabled"); isTrue(on) && !isFalse(auto) && !s.denies(rule.Parse("Bash")) {
		s.add(cause(SandboxAllows, s.placeOf(l, "sandbox", "enabled"), "turns the sandbox on, in which a command can run with no allow rule").
			hint("set sandbox.autoAllowBashIfSandboxed to false under settings in the manifest, and in any local file"))
	}
}
