package fleet

import (
	"context"

	"fleet/internal/check"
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
	subject := check.Fleet{
		Manifest: f.Manifest,
		Options:  f.Options,
		Roles:    f.Roles,
		Plan:     p,
		Whole:    len(f.globs) == 0,
		Progress: f.config.progress("checking"),
	}
	return subject.Check(ctx)
}
