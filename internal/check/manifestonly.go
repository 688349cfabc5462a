package check

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/hashicorp/go-multierror"

	"fleet/internal/claude"
	"fleet/internal/diag"
	"fleet/internal/parallel"
	"fleet/internal/plan"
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
	settingsOf := plan.SettingsFromScratch(f.Manifest)
	results := make([]roleResult, len(f.Roles))
	failures := make([]error, len(f.Roles))
	parallel.Each(ctx, len(f.Roles), runtime.GOMAXPROCS(0), f.Progress, func(i int) {
		role := f.Roles[i]
		settings, err := settingsOf(role)
		if err != nil {
			failures[i] = diag.At(role.Pos, "role %s cannot be synced: %w", role.Name, err)
			return
		}
		results[i] = c.checkUnsynced(role, settings)
	})
	if ctx.Err() != nil {
		return nil, errInterrupted
	}
	if err := multierror.Append(nil, failures...).ErrorOrNil(); err != nil {
		return nil, err
	}
	return f.collect(results, openCeiling(f.Manifest.Require)), nil
}

// checkUnsynced checks a role as if it had those settings and the manifest's files, and nothing else.
func (c *checker) checkUnsynced(role *policy.Role, settings []byte) roleResult {
	own := claude.NewLayer(claude.ProjectScope, filepath.Join(role.Dir, policy.SettingsFile), settings)
	result := c.forRole(role).run(claude.Layers{own}, slices.Concat(manifestFamilies, extensionFamilies))
	result.causes = slices.DeleteFunc(result.causes, func(cause Cause) bool { return cause.Code.NeedsHost() })
	return result
}

// assumedUser stands in for the user of a role on a machine that need not have that account, or any home.
func assumedUser(role *policy.Role) claude.User {
	if role.User != "" {
		return claude.User{Home: filepath.Join("/home", role.User)}
	}
	return claude.User{Home: cmp.Or(os.Getenv("HOME"), "/home/operator")}
}
