package fleet

import (
	"maps"
	"slices"

	"fleet/internal/diag"
	"fleet/internal/manifest"
	"fleet/internal/plan"
	"fleet/internal/policy"
)

// renamedStopWarnings says that a plan may end a stop which it does not pass on to a new role,
// such as that of a role which was never synced.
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
