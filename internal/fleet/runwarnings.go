package fleet

import (
	"context"
	"slices"

	"fleet/internal/claude"
	"fleet/internal/diag"
	"fleet/internal/state"
)

// warnIfUnverified warns unless the role's present policy has passed fleet verify on this build.
func (r *Run) warnIfUnverified(context.Context) error {
	name := r.Role.Name
	verified := r.fleet.State().Verified().Builds(r.Role.Dir, state.IdentifyPolicy(r.Policy, r.Hook.Guard))
	if slices.Contains(verified, r.Version) {
		return nil
	}
	warning := diag.Errorf("%s has not passed fleet verify on Claude Code %s", name, r.Version)
	if len(verified) > 0 {
		last := verified[len(verified)-1]
		warning = diag.Errorf("this is Claude Code %s, and %s last passed fleet verify on %s", r.Version, name, last)
	}
	r.Warnings = append(r.Warnings, warning.Hintf("run fleet verify %s", name))
	return nil
}

// warnOfDialogs warns of what would make an interactive start wait for a person.
func (r *Run) warnOfDialogs(context.Context) error {
	if r.Args.Headless {
		return nil
	}
	const untrusted = "%s is not trusted, so an interactive start may wait at a dialog"
	switch {
	case r.Elsewhere && !r.Trusted:
		r.Warnings.Add(diag.Pos{}, untrusted, r.Dir).Hintf("pass -p")
	case !r.Trusted:
		r.Warnings.Add(diag.Pos{}, untrusted, "the folder of "+r.Role.Name).
			Hintf("run fleet trust %s, or pass -p", r.Role.Name)
	case !r.Elsewhere && !r.userState.Projects[claude.Project(r.Dir)].AskedAboutImports:
		const message = "this imports %s from outside the role's folder, so an interactive start waits at a dialog"
		for _, found := range r.reader.ExternalImports(r.Dir, r.User) {
			r.Warnings.Add(found.Pos, message, found.Path).Hintf("pass -p, or remove the import")
		}
	}
	return nil
}
