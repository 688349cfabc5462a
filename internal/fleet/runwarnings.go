package fleet

import (
	"context"

	"fleet/internal/claude"
	"fleet/internal/diag"
)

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
