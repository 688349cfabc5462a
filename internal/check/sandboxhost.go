package check

import (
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
