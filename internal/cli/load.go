package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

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

// locate finds the options without needing a sound manifest, or with --state-dir
// any manifest at all.
func (a *app) locate() (manifest.Source, manifest.Options, error) {
	src, err := a.source()
	if errors.Is(err, manifest.ErrNotFound) {
		if here, hereErr := manifest.At(manifest.FileName); hereErr == nil {
			o, optionsErr := here.ResolveOptions(manifest.Options{}, a.flags)
			if _, statErr := os.Stat(o.StateDir); optionsErr == nil && statErr == nil {
				return here, o, nil
			}
		}
	}
	if err != nil {
		return src, manifest.Options{}, err
	}
	o, err := src.ResolveOptions(src.SalvageOptions(), a.flags)
	return src, o, err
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

// completeRoles offers the names of this host's roles to a shell.
func (a *app) completeRoles(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
	a.flags = cmd.Flags()
	f, err := a.loadQuietly(nil)
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return slices.DeleteFunc(manifest.Names(f.roles), func(name string) bool {
		return !strings.HasPrefix(name, prefix) || slices.Contains(args, name)
	}), cobra.ShellCompDirectiveNoFileComp
}

// completeRole is completeRoles for a command whose first argument alone is a role.
func (a *app) completeRole(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return a.completeRoles(cmd, args, prefix)
}
