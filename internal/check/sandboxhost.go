package check

import (
	"context"

	"fleet/internal/claude"
	"fleet/internal/confine"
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

// checkExposedManifest finds a confined role whose commands could write the manifest, the state or another role.
func checkExposedManifest(rc *roleChecker) {
	if rc.role.Confine == nil {
		return
	}
	block := confine.Build(rc.role.Policy, rc.siteOf(rc.role), workspaceOf(rc))
	found, exposed := confine.Exposed(block.Filesystem, rc.dir, rc.sources())
	if exposed {
		rc.report(cause(SandboxLoose, rc.role.Pos, "commands can write %s, which holds the manifest's file %s",
			found.Folder, found.Source).hint(confine.ExposedHint))
		return
	}
	if found, overlaps := rc.offLimits().Overlap(rc.role, block.Filesystem, rc.dir); overlaps {
		rc.report(cause(SandboxLoose, rc.role.Pos, "commands can write %s, and through it %s",
			found.Folder, found.Place).hint(confine.OverlapHint))
	}
}
