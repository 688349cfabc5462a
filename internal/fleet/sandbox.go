package fleet

import (
	"context"

	"fleet/internal/claude"
	"fleet/internal/confine"
	"fleet/internal/diag"
	"fleet/internal/manifest"
	"fleet/internal/plan"
	"fleet/internal/system/realpath"
)

// requireSoundSandbox refuses to start a confined role whose commands could not run, or could rewrite the
// manifest, the state or another role.
func (l *Launch) requireSoundSandbox(ctx context.Context, m *manifest.Manifest, site *confine.Site) error {
	if l.Policy.Confine == nil {
		return nil
	}
	name := l.Role.Name
	if l.Elsewhere && realpath.Within(l.Dir, realpath.Of(m.Dir)) {
		return diag.Errorf("%s holds the manifest, which commands could write, so %s was not started", l.Dir, name).
			Hintf(confine.OpensHomeHint)
	}
	block := confine.Build(l.Policy, *site, confine.Workspace{Dir: l.Dir, Home: l.User.Home})
	sources := confine.SourcesOf(plan.ManifestFiles(m))
	if found, exposed := confine.Exposed(block.Filesystem, l.Dir, sources); exposed {
		return diag.Errorf("commands can write %s, which holds the manifest's file %s, so %s was not started",
			found.Folder, found.Source, name).Hintf(confine.ExposedHint)
	}
	offLimits := confine.NewOffLimits(site.StateDir, m.Roles)
	if found, overlaps := offLimits.Overlap(l.Role, block.Filesystem, l.Dir); overlaps {
		return diag.Errorf("commands can write %s, and through it %s, so %s was not started",
			found.Folder, found.Place, name).Hintf(confine.OverlapHint)
	}
	if err := l.checkSandboxHost(ctx); err != nil {
		return diag.Errorf("%s is confined and %w, so it was not started", name, err).Hintf("%s", diag.HintOf(err))
	}
	return nil
}

// checkSandboxHost returns why the build would start here and then fail every confined command, or nil.
func (l *Launch) checkSandboxHost(ctx context.Context) error {
	if l.User.UID == 0 && !claude.ConfinesRoot(l.Version) {
		return diag.Errorf("the sandbox of Claude Code %s does not work as root", l.Version).
			Hintf("run the role as an ordinary user, or install a later Claude Code")
	}
	if err := l.callersEnvironment().CheckTempDir(); err != nil {
		return err
	}
	return confine.TryNamespaces(ctx, l.User.Owner)
}
