package fleet

import (
	"context"
	"slices"

	"fleet/internal/diag"
	"fleet/internal/manifest"
	"fleet/internal/plan"
	"fleet/internal/state"
)

// ForgetOptions say how to forget a role.
type ForgetOptions struct {
	WriteOptions
	// Unlock takes fleet's keys out of the role's file.
	Unlock bool
}

// Forget drops the roles that match globs, and that have left the manifest, from the state.
func Forget(ctx context.Context, f *Fleet, globs []string, o ForgetOptions) (WriteResult, error) {
	result := WriteResult{Source: f.Manifest.Source}
	w, f, err := openWriterAndReopen(ctx, f, o.WriteOptions)
	if err != nil {
		return result, err
	}
	defer w.close()
	removed, err := selectRemoved(f, plan.RemovedRoles(w.record, f.Manifest, f.Options.Host), globs)
	if err != nil {
		return result, err
	}
	header := state.Header{Command: "forget", Host: f.Options.Host, ManifestHash: f.Manifest.Hash}
	err = w.apply(ctx, plan.Forget(removed, w.record, o.Unlock), header, "unlocked", &result)
	if err != nil {
		return result, err
	}
	listed := manifest.Names(f.Manifest.Roles)
	for _, name := range namesOf(removed) {
		if !slices.Contains(listed, name) {
			w.store.RemoveRemotes(name)
		}
	}
	warnings, err := forgetStops(w, f, removed, o.Unlock)
	result.Warnings = append(result.Warnings, warnings...)
	return result, err
}

// forgetStops takes the marks of forgotten roles out of the state, and says what that does to each stop.
func forgetStops(w *writer, f *Fleet, forgotten []plan.RemovedRole, unlocked bool) (diag.List, error) {
	var warnings diag.List
	stopped, err := w.store.Stopped()
	if err != nil {
		return nil, err
	}
	for _, r := range forgotten {
		if !stopped[r.Role] {
			continue
		}
		if unlocked {
			warnings.Add(diag.Pos{}, "role %s was stopped, and unlocking it ends the stop in %s", r.Role, r.Dir).
				Hintf("fleet rollback brings back the lock and the stop")
		}
		if slices.Contains(manifest.Names(f.Manifest.Roles), r.Role) {
			continue
		}
		if !unlocked {
			warnings.Add(diag.Pos{}, "role %s stays stopped in %s, but this ends the stop of its name", r.Role, r.Dir).
				Hintf("if you list the role again with another folder, run fleet stop %s", r.Role)
		}
		if err := w.store.SetStopped(r.Role, false); err != nil {
			return warnings, err
		}
	}
	return warnings, nil
}

// RemovedNames returns the names of the roles that Forget would take.
func RemovedNames(f *Fleet) ([]string, error) {
	record, err := f.readRecord()
	if err != nil {
		return nil, err
	}
	return namesOf(plan.RemovedRoles(record, f.Manifest, f.Options.Host)), nil
}

// selectRemoved returns the removed roles that match globs, and an error for each glob that matches none.
func selectRemoved(f *Fleet, removed []plan.RemovedRole, globs []string) ([]plan.RemovedRole, error) {
	var problems diag.List
	for _, glob := range globs {
		matches := func(name string) bool { return manifest.Matches([]string{glob}, name) }
		switch {
		case slices.ContainsFunc(namesOf(removed), matches):
		case slices.ContainsFunc(manifest.Names(f.Roles), matches):
			problems.Add(diag.Pos{File: f.Manifest.Name}, "%s is still in the manifest", glob).
				Hintf("remove it first, or set retired: true to keep it locked with nothing allowed")
		default:
			problems.Add(diag.Pos{}, "no role that left the manifest matches %q", glob).Hintf("fleet diff lists them")
		}
	}
	selected := slices.DeleteFunc(removed, func(r plan.RemovedRole) bool { return !manifest.Matches(globs, r.Role) })
	return selected, problems.Err()
}

func namesOf(removed []plan.RemovedRole) []string {
	names := make([]string, len(removed))
	for i, t := range removed {
		names[i] = t.Role
	}
	return names
}
