package cli

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"

	"fleet/internal/diag"
	"fleet/internal/manifest"
	"fleet/internal/plan"
	"fleet/internal/policy"
	"fleet/internal/state"
)

// fleet is a manifest, its options as resolved, and the roles that were asked for.
type fleet struct {
	manifest *manifest.Manifest
	options  manifest.Options
	roles    []*policy.Role
}

func (f *fleet) state() state.Dir { return state.Dir(f.options.StateDir) }

// namedManifest returns the path that the operator gave, or "".
func (a *app) namedManifest() string {
	path, _ := a.flags.GetString("manifest")
	return cmp.Or(path, os.Getenv("FLEET_MANIFEST"))
}

func (a *app) source() (manifest.Source, error) {
	if path := a.namedManifest(); path != "" {
		return manifest.At(path)
	}
	return manifest.Find()
}

// load reads the manifest, prints its warnings, and selects the roles of this host
// that match globs: all of them if there are none.
func (a *app) load(globs []string) (*fleet, error) {
	f, err := a.loadQuietly(globs)
	if err == nil {
		a.warn(f.manifest.Warnings...)
	}
	return f, err
}

func (a *app) loadQuietly(globs []string) (*fleet, error) {
	src, err := a.source()
	if err != nil {
		return nil, err
	}
	f := &fleet{}
	if f.manifest, err = src.Load(); err != nil {
		return nil, err
	}
	if f.options, err = src.ResolveOptions(f.manifest.Options, a.flags); err != nil {
		return nil, err
	}
	f.roles, err = f.manifest.Select(f.options.Host, globs)
	return f, err
}

// loadOne is load for a command that acts on exactly one role.
func (a *app) loadOne(glob string) (*fleet, *policy.Role, error) {
	f, err := a.load([]string{glob})
	if err != nil {
		return nil, nil, err
	}
	if len(f.roles) > 1 {
		return nil, nil, diag.Errorf("%q matches %d roles", glob, len(f.roles)).Hintf("name one of %s", diag.Names(manifest.Names(f.roles)))
	}
	return f, f.roles[0], nil
}

// locate finds the state without needing a sound manifest or, if the state
// exists, any manifest at all.
func (a *app) locate() (manifest.Source, manifest.Options, error) {
	src, notFound := a.source()
	err := notFound
	if errors.Is(err, manifest.ErrNotFound) {
		src, err = manifest.At(manifest.FileName)
	}
	if err != nil {
		return src, manifest.Options{}, err
	}
	file := src.SalvageOptions()
	o, err := src.ResolveOptions(file, a.flags)
	if err != nil || exists(o.StateDir) {
		return src, o, err
	}
	// A fleet that was never synced has no state. But a misspelt path must not look like one.
	if !exists(src.Name) || o.StateDir != cmp.Or(file.StateDir, src.DefaultStateDir()) {
		err = cmp.Or[error](notFound, diag.Errorf("the state directory %s does not exist", o.StateDir).Hintf("check --manifest and --state-dir"))
	}
	return src, o, err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// planSync returns what a sync of the selected roles is planned from.
func (a *app) planSync(f *fleet, record *state.Record) plan.Sync {
	return plan.Sync{Manifest: f.manifest, Options: f.options, Roles: f.roles, Record: record, Progress: a.progress("reading")}
}

// diff plans a sync of the selected roles, without the lock.
func (a *app) diff(ctx context.Context, f *fleet, force bool) (*plan.Plan, error) {
	record, err := f.state().ReadRecord()
	if err != nil {
		return nil, err
	}
	s := a.planSync(f, record)
	s.Force = force
	return s.Plan(ctx)
}
