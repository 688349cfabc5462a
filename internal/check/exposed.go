package check

import "fleet/internal/confine"

// checkExposedManifest finds a confined role whose commands could write the manifest, the state or another role.
// They could then widen any role, so this is an error. A retired role runs no command.
func checkExposedManifest(rc *roleChecker) {
	if rc.role.Confine == nil || rc.role.Retired {
		return
	}
	block := confine.Build(rc.role.Policy, rc.siteOf(rc.role), workspaceOf(rc))
	if found, exposed := confine.Exposed(block.Filesystem, rc.dir, rc.sources()); exposed {
		const message = "commands can write %s, which holds the manifest's file %s"
		rc.report(cause(SandboxLoose, rc.role.Pos, message, found.Folder, found.Source).asError().
			hint(confine.ExposedHint))
		return
	}
	if found, overlaps := rc.offLimits().Overlap(rc.role, block.Filesystem, rc.dir); overlaps {
		const message = "commands can write %s, and through it %s"
		rc.report(cause(SandboxLoose, rc.role.Pos, message, found.Folder, found.Place).asError().
			hint(confine.OverlapHint))
	}
}
