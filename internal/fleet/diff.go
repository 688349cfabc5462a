package fleet

import (
	"context"
	"maps"
	"os/exec"
	"slices"

	"fleet/internal/diag"
	"fleet/internal/hook/hookcmd"
	"fleet/internal/manifest"
	"fleet/internal/plan"
	"fleet/internal/state"
)

// Diff returns what a sync of the selected roles would change. It runs no program,
// so that it is safe on a manifest that nobody has reviewed.
func Diff(ctx context.Context, f *Fleet, force bool) (*plan.Plan, error) {
	record, err := f.readRecord()
	if err != nil {
		return nil, err
	}
	request := planner(f, record)
	request.Force = force
	request.Examples = true
	p, err := request.Plan(ctx)
	if err != nil {
		return nil, err
	}
	var warnings diag.List
	if _, err := exec.LookPath(f.Options.Hook); err != nil {
		warnings.Add(diag.Pos{}, "the hook %s is missing or not executable, so sync will refuse", f.Options.Hook).
			Hintf(hookcmd.InstallHint)
	}
	p.Warnings = slices.Concat(warnings, f.HostWarnings(), p.Warnings, f.renamedStopWarnings(p))
	return p, nil
}

// DiffBase compares the manifest with an older one, in a file or a git revision, for the
// roles of every host that match globs. With a revision, it also compares the servers, agents,
// skills and commands that the repository holds for them.
func DiffBase(ctx context.Context, f *Fleet, base string, globs []string) (*plan.Plan, error) {
	if base == "" {
		return nil, diag.Errorf("--base is empty").Hintf("name the older manifest")
	}
	old, err := loadBase(ctx, f.Manifest, base)
	if err != nil {
		return nil, err
	}
	names := manifest.Names(slices.Concat(f.Manifest.Roles, old.Roles))
	if err := f.Manifest.RequireMatches(globs, names); err != nil {
		return nil, err
	}
	kept, err := handKeptSince(ctx, f.Manifest, base)
	if err != nil {
		return nil, diag.Errorf("cannot compare the files that the roles keep by hand: %w", err)
	}
	p := plan.Between(old, f.Manifest, kept, globs)
	for _, name := range slices.Sorted(maps.Keys(old.Broken)) {
		p.Warnings.Add(diag.Pos{File: name}, "it had a mistake, so its roles count as new")
	}
	return p, nil
}

// currentPlan plans a sync of the selected roles, without taking the mutex.
func currentPlan(ctx context.Context, f *Fleet) (*plan.Plan, error) {
	record, err := f.readRecord()
	if err != nil {
		return nil, err
	}
	return planner(f, record).Plan(ctx)
}

// planner returns what a sync of the selected roles is planned from.
func planner(f *Fleet, record *state.Record) plan.Sync {
	return plan.Sync{
		Manifest: f.Manifest,
		Options:  f.Options,
		Roles:    f.Roles,
		Record:   record,
		Progress: f.config.progress("reading"),
	}
}
