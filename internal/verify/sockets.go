package verify

import "fleet/internal/claude"

// checkUnixSockets fails a role that allows Unix sockets on a build whose sandbox then shows its variables.
func checkUnixSockets(l *loaded) []Check {
	if !l.role.Confine.AllowsUnixSockets() || claude.ConfinesUnixSockets(l.version) {
		return nil
	}
	check := failed("sandbox", "with confine.unix_sockets, commands can see Claude Code's credentials in /proc")
	const hint = "install Claude Code " + claude.OldestWithUnixSockets + " or later, or turn confine.unix_sockets off"
	return []Check{check.hint(hint)}
}
