package fleet

import (
	"context"

	"fleet/internal/confine"
	"fleet/internal/diag"
	"fleet/internal/manifest"
	"fleet/internal/plan"
	"fleet/internal/system/realpath"
)

// requireSoundSandbox refuses to start a confined role whose commands could rewrite the manifest, or could not run.
func (l *Launch) requireSoundSandbox(ctx context.Context, m *manifest.Manifest, site *confine.Site) error {
	if l.Policy.Confine == nil {
		return nil
	}
	name := l.Role.Name
	if l.Elsewhere && confine.Holds(l.Dir, realpath.Of(m.Dir)) {
		return diag.Errorf("%s holds the manifest, which commands could write, so %s was not started", l.Dir, name).
			Hintf(confine.OpensHomeHint)
	}
	block := confine.Build(l.Policy, *site, confine.Workspace{Dir: l.Dir, Home: l.User.Home})
	sources := confine.SourcesOf(plan.ManifestFiles(m))
	if found, exposed := confine.Exposed(block.Filesystem, l.Dir, sources); exposed {
		return diag.Errorf("commands can write %s, which holds the manifest's file %s, so %s was not started",
			found.Folder, found.Source, name).Hintf(confine.ExposedHint)
	}
	if err := confine.TryNamespaces(ctx, l.User.Owner); err != nil {
		return diag.Errorf("%s is confined and %w, so it was not started", name, err).Hintf("%s", diag.HintOf(err))
	}
	return nil
}
