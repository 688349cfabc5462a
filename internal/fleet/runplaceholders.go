package fleet

import (
	"context"
	"path/filepath"

	"fleet/internal/claude"
	"fleet/internal/diag"
	"fleet/internal/policy"
	"fleet/internal/state/placeholders"
	"fleet/internal/system/realpath"
)

// sweepPlaceholders removes what a killed run left, before anything takes it for one of the role's files.
func (r *Run) sweepPlaceholders(context.Context) error {
	if !r.options.DryRun {
		r.fleet.sweepPlaceholdersOf(r.Role)
	}
	return nil
}

// watchPlaceholders notes where the sandbox may put placeholders, so that they can be removed if the run is killed.
func (r *Run) watchPlaceholders(context.Context) (err error) {
	if r.Policy.Confine == nil || r.options.DryRun {
		return nil
	}
	dir := realpath.Of(r.Dir)
	places := placeholders.Places{Folders: []string{
		filepath.Join(dir, ".claude"),
		filepath.Join(dir, ".git"),
	}}
	if repo := r.workspace.Repository; repo.Exists() {
		places.Folders = append(places.Folders, repo.GitDir, repo.CommonDir)
		places.Repository = repo.CommonDir
	}
	launch := claude.SandboxLaunch(dir, r.User)
	launch.Limits = r.UserLimits
	for _, path := range r.site.PlaceholderPaths(r.Policy, launch) {
		places.Paths = append(places.Paths, filepath.Join(realpath.Of(filepath.Dir(path)), filepath.Base(path)))
	}
	if r.placeholders, err = placeholders.Begin(r.fleet.State(), r.Role.Name, places); err != nil {
		r.Warnings.Add(diag.Pos{}, "if this run is killed, the sandbox's empty files will stay in %s: %w", r.Dir, err)
	}
	return nil
}

// clearPlaceholders removes what the sandbox of this run has left, and what was put in the repository for it.
func (r *Run) clearPlaceholders() {
	r.pins.Release()
	if r.placeholders != nil {
		r.placeholders.End()
	}
}

// sweepPlaceholdersOf removes what the role's killed runs left, if the role runs as this user.
func (f *Fleet) sweepPlaceholdersOf(role *policy.Role) {
	if user, err := claude.UserOf(role); err == nil && user.IsSelf() {
		placeholders.Sweep(f.State(), role.Name)
	}
}
