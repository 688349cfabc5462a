package fleet

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/hashicorp/go-multierror"

	"fleet/internal/diag"
	"fleet/internal/hook/hookcmd"
	"fleet/internal/manifest"
	"fleet/internal/plan"
	"fleet/internal/policy"
	"fleet/internal/state"
)

// The commands of the history entries that Stop and Resume make.
const (
	stopCommand   = "stop"
	resumeCommand = "resume"
)

// Stop makes the roles that match globs refuse every call, until Resume. It works with a broken manifest.
func Stop(ctx context.Context, c Config, globs []string, o WriteOptions) (WriteResult, error) {
	return setStopped(ctx, c, globs, o, true)
}

// Resume undoes Stop.
func Resume(ctx context.Context, c Config, globs []string, o WriteOptions) (WriteResult, error) {
	return setStopped(ctx, c, globs, o, false)
}

func setStopped(ctx context.Context, c Config, globs []string, o WriteOptions, stop bool) (WriteResult, error) {
	src, options, err := locate(c)
	result := WriteResult{Source: src}
	if err != nil {
		return result, err
	}
	w, err := openWriter(ctx, c, state.Dir(options.StateDir), o)
	if err != nil {
		return result, err
	}
	defer w.close()
	targets, names := matchingTargets(c, w.record, globs)
	// A misspelt name must not keep the other roles running.
	failures := multierror.Append(nil, src.RequireMatches(globs, names))
	if len(targets) == 0 {
		return result, failures
	}
	// The mark goes first, so that the next sync finishes a stop that was killed.
	for _, t := range targets {
		failures = multierror.Append(failures, w.store.SetStopped(t.Role, stop))
	}
	hookOf := func(name string) hookcmd.Hook { return plan.HookOf(&policy.Role{Name: name}, options) }
	command := resumeCommand
	verb := "resumed"
	if stop {
		command = stopCommand
		verb = "stopped"
	}
	p := plan.Stop(targets, w.record, hookOf, stop)
	p.Urgent = stop
	err = w.apply(ctx, p, state.Header{Command: command, Host: options.Host}, verb, &result)
	return result, multierror.Append(failures, err).ErrorOrNil()
}

// matchingTargets looks among the roles that were synced and, if the manifest loads, those
// that it has now. It also returns all their names.
func matchingTargets(c Config, record *state.Record, globs []string) (matching []state.Target, names []string) {
	targets := record.Targets()
	synced := map[string]state.Target{}
	for _, t := range targets {
		synced[t.Dir] = t
	}
	if f, err := OpenDespiteSettings(c, nil); err == nil {
		for _, role := range f.Roles {
			if synced[role.Dir].Role != role.Name {
				targets = append(targets, state.TargetOf(role))
			}
		}
	}
	taken := map[string]bool{}
	for _, t := range targets {
		names = append(names, t.Role)
		if manifest.Matches(globs, t.Role) && !taken[t.Dir] {
			// A role that was renamed and not yet synced is still known by its old name.
			matching = append(matching, cmp.Or(synced[t.Dir], t))
			taken[t.Dir] = true
		}
	}
	return matching, names
}

// renamedStopWarnings says that a plan may end a stop. A role that gets a new name and with
// it a new folder cannot be told from a new role, so it starts without the stop.
func (f *Fleet) renamedStopWarnings(p *plan.Plan) diag.List {
	added := p.Names(func(r *plan.Role) bool { return r.Writes() && r.Before == nil && !r.Stopped })
	if len(added) == 0 {
		return nil
	}
	stopped, _ := f.State().Stopped() // The plan would have failed if the marks could not be read.
	for _, role := range f.Manifest.OnHost(f.Options.Host) {
		delete(stopped, role.Name)
	}
	for _, r := range p.Roles {
		delete(stopped, r.FormerName())
	}
	var warnings diag.List
	for _, name := range slices.Sorted(maps.Keys(stopped)) {
		const message = "role %s is stopped and has left the manifest; if it was renamed to %s, this sync ends its stop"
		warnings.Add(diag.Pos{}, message, name, diag.Names(added)).
			Hintf("run fleet stop with the new name, which also works before the sync")
	}
	return warnings
}

// stopWarnings tells a reader of the manifest's rules that some roles cannot use them now.
func stopWarnings(stopped []string) diag.List {
	if len(stopped) == 0 {
		return nil
	}
	warning := diag.Errorf("role %s is stopped, so all its calls are refused", stopped[0])
	if len(stopped) > 1 {
		warning = diag.Errorf("roles %s are stopped, so all their calls are refused", diag.Names(stopped))
	}
	return diag.List{warning.Hintf("fleet resume gives these rules back")}
}

// stopWarningsFor is [stopWarnings] for those of roles that the state marks as stopped.
func (f *Fleet) stopWarningsFor(roles []*policy.Role) diag.List {
	stopped, err := f.State().Stopped()
	if err != nil {
		return diag.List{diag.Errorf("%w", err)}
	}
	return stopWarnings(slices.DeleteFunc(manifest.Names(roles), func(name string) bool { return !stopped[name] }))
}
