package check

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"fleet/internal/claude"
	"fleet/internal/parallel"
	"fleet/internal/policy"
)

// CheckManifest is [Fleet.Check] for a machine that was never synced. It reports only the codes that the manifest
// is enough for. It needs no plan and runs no program, so it is safe on a manifest that nobody has reviewed.
func (f Fleet) CheckManifest(ctx context.Context) (*Report, error) {
	if err := validateAccepts(f.Manifest); err != nil {
		return nil, err
	}
	c := newChecker(f.Manifest, f.Options)
	c.interrupted = ctx.Err
	c.manifestOnly = true
	results := make([]roleResult, len(f.Roles))
	parallel.Each(ctx, len(f.Roles), runtime.GOMAXPROCS(0), f.Progress, func(i int) {
		rc := c.forRole(f.Roles[i])
		for _, check := range manifestFamilies {
			check(rc)
		}
		rc.causes = slices.DeleteFunc(rc.causes, func(cause Cause) bool { return cause.Code.NeedsHost() })
		results[i] = rc.roleResult
	})
	if ctx.Err() != nil {
		return nil, errInterrupted
	}
	return f.collect(results, openCeiling(f.Manifest.Require)), nil
}

// assumedUser stands in for the user of a role on a machine that need not have that account, or any home.
func assumedUser(role *policy.Role) claude.User {
	if role.User != "" {
		return claude.User{Home: filepath.Join("/home", role.User)}
	}
	return claude.User{Home: cmp.Or(os.Getenv("HOME"), "/home/operator")}
}
