package check

import "fleet/internal/manifest"

// openCeiling finds a ceiling that lets a role run any command outside a sandbox, and so bounds nothing.
func openCeiling(ceiling manifest.Require) []Cause {
	pos, found := ceiling.UnconfinedShell()
	if !found {
		return nil
	}
	const message = "require.allow_within allows any command, and a role need not be confined, so it bounds nothing"
	return []Cause{cause(CeilingUnconfined, pos, message).hint("add confine: true under require")}
}
