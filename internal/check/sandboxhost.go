package check

import (
	"context"

	"fleet/internal/claude"
	"fleet/internal/diag"
)

// checkNamespaces finds a host on which the role would start, and each of its commands would fail.
func checkNamespaces(rc *roleChecker) {
	if !rc.role.Sandboxed() || len(rc.missingPrograms()) > 0 || rc.userErr != nil {
		return
	}
	if err := rc.namespaceError(rc.user.Owner); err != nil {
		rc.report(cause(SandboxMissing, rc.role.Pos, "%v, so the sandbox cannot start", err).
			hint("%s", diag.HintOf(err)))
	}
}

// checkSandboxOfBuild finds a role that the host's Claude Code would not hold. Only run would refuse to start it.
func checkSandboxOfBuild(rc *roleChecker) {
	if !rc.role.Confine.AllowsUnixSockets() || rc.role.Retired {
		return
	}
	if version := rc.buildVersion(); version != "" && !claude.ConfinesUnixSockets(version) {
		const message = "with confine.unix_sockets, commands can read all the variables of Claude Code %s in /proc, " +
			"the model's key too"
		rc.report(cause(SandboxMissing, rc.role.Pos, message, version).
			hint("install Claude Code %s or later, or turn confine.unix_sockets off", claude.OldestWithUnixSockets))
	}
}

// versionOfBuild returns "" if the build is missing or broken, since no role starts on such a build.
func versionOfBuild(ctx context.Context, name string) string {
	program, err := claude.Find(name)
	if err != nil {
		return ""
	}
	version, _ := claude.Version(ctx, program) // A failure gives "".
	return version
}
