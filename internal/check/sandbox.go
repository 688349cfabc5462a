package check

import (
	"slices"
	"strconv"

	"fleet/internal/claude"
	"fleet/internal/policy"
	"fleet/internal/rule"
)

// confining holds the value of each sandbox key that keeps commands inside.
var confining = map[string]bool{"enabled": true, "allowUnsandboxedCommands": false}

func checkSandbox(rc *roleChecker) {
	for key, value := range confining {
		path := []string{"sandbox", key}
		wanted := slices.ContainsFunc(rc.role.Settings, func(owned policy.Setting) bool {
			return slices.Equal(owned.Path, path) && string(owned.Value) == strconv.FormatBool(value)
		})
		if n, l := rc.layers.Effective(path...); wanted && l != nil && l.Scope > claude.ProjectScope && claude.IsTrue(n) != value {
			rc.report(cause(OutsideSandbox, n.Pos(), "overrides the manifest's sandbox.%s, so commands can run outside the sandbox", key).
				hint("remove sandbox.%s from this file", key))
		}
	}
	auto, _ := rc.layers.Effective("sandbox", "autoAllowBashIfSandboxed")
	if on, l := rc.layers.Effective("sandbox", "enabled"); claude.IsTrue(on) && !claude.IsFalse(auto) && !rc.denies(rule.Parse("Bash")) {
		rc.report(cause(SandboxAllows, placeOf(rc.role, l, "sandbox", "enabled"), "turns the sandbox on, in which a command can run with no allow rule").
			hint("set sandbox.autoAllowBashIfSandboxed to false under settings in the manifest, and in any local file"))
	}
}
