package fleet

import (
	"context"

	"fleet/internal/claude"
	"fleet/internal/confine"
	"fleet/internal/diag"
	"fleet/internal/plan"
	"fleet/internal/system/realpath"
)

// requireSoundSandbox refuses to start a confined role whose commands could not run, or could rewrite the
// manifest, the state or another role.
func (r *Run) requireSoundSandbox(ctx context.Context) error {
	if r.Policy.Confine == nil {
		return nil
	}
	name := r.Role.Name
	m := r.fleet.Manifest
	if r.Elsewhere && realpath.Within(r.Dir, realpath.Of(m.Dir)) {
		return diag.Errorf("%s holds the manifest, which commands could write, so %s was not started", r.Dir, name).
			Hintf(confine.OpensHomeHint)
	}
	block := confine.Build(r.Policy, *r.site, r.bareWorkspace())
	sources := confine.SourcesOf(plan.ManifestFiles(m))
	if found, exposed := confine.Exposed(block.Filesystem, r.Dir, sources); exposed {
		return diag.Errorf("commands can write %s, which holds the manifest's file %s, so %s was not started",
			found.Folder, found.Source, name).Hintf(confine.ExposedHint)
	}
	offLimits := confine.NewOffLimits(r.site.StateDir, m.Roles)
	if found, overlaps := offLimits.Overlap(r.Role, block.Filesystem, r.Dir); overlaps {
		return diag.Errorf("commands can write %s, and through it %s, so %s was not started",
			found.Folder, found.Place, name).Hintf(confine.OverlapHint)
	}
	if err := r.checkSandboxHost(ctx); err != nil {
		return diag.Errorf("%s is confined and %w, so it was not started", name, err).Hintf("%s", diag.HintOf(err))
	}
	return nil
}

// checkSandboxHost returns why the build would start here and then fail every confined command or not hold it,
// or nil.
func (r *Run) checkSandboxHost(ctx context.Context) error {
	if r.User.UID == 0 && !claude.ConfinesRoot(r.Version) {
		return diag.Errorf("the sandbox of Claude Code %s does not work as root", r.Version).
			Hintf("run the role as an ordinary user, or install a later Claude Code")
	}
	if r.Policy.Confine.AllowsUnixSockets() && !claude.ConfinesUnixSockets(r.Version) {
		const message = "with confine.unix_sockets its commands could read all the variables of Claude Code %s in /proc"
		return diag.Errorf(message, r.Version).
			Hintf("install Claude Code %s or later, or turn confine.unix_sockets off", claude.OldestWithUnixSockets)
	}
	if err := r.callersEnvironment().CheckTempDir(); err != nil {
		return err
	}
	return confine.TryNamespaces(ctx, r.User.Owner)
}
