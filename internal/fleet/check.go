package fleet

import (
	"context"
	"slices"

	"fleet/internal/check"
	"fleet/internal/manifest"
	"fleet/internal/policy"
)

// Check finds dead rules, and whatever widens a selected role from outside the manifest.
// It first removes the sandbox's placeholders that killed runs left, which it would take for the roles' files.
func Check(ctx context.Context, f *Fleet) (*check.Report, error) {
	for _, role := range f.Roles {
		if role.Confine != nil {
			f.sweepPlaceholdersOf(role)
		}
	}
	p, err := currentPlan(ctx, f)
	if err != nil {
		return nil, err
	}
	subject := f.checkSubject()
	subject.Plan = p
	return subject.Check(ctx)
}

// SelectOnEveryHost selects the roles that match globs, whichever hosts they are for.
func (f *Fleet) SelectOnEveryHost(globs []string) error {
	f.globs = globs
	f.Roles = slices.DeleteFunc(slices.Clone(f.Manifest.Roles), func(role *policy.Role) bool {
		return !manifest.Matches(globs, role.Name)
	})
	return f.Manifest.RequireMatches(globs, manifest.Names(f.Manifest.Roles))
}

// CheckManifest finds what is wrong with the selected roles in the manifest itself. It needs no synced host,
// writes nothing and runs no program.
func CheckManifest(ctx context.Context, f *Fleet) (*check.Report, error) {
	subject := f.checkSubject()
	return subject.CheckManifest(ctx)
}

// checkSubject returns the selected roles as a check takes them, with no plan.
func (f *Fleet) checkSubject() check.Fleet {
	return check.Fleet{
		Manifest: f.Manifest,
		Options:  f.Options,
		Roles:    f.Roles,
		Whole:    len(f.globs) == 0,
		Progress: f.config.progress("checking"),
	}
}
