package fleet

import (
	"context"
	"slices"

	"fleet/internal/diag"
	"fleet/internal/state"
)

// checkVerified looks for a pass of fleet verify on this build, with the role's present policy, files and servers.
// Without one it warns or, under require.verified, refuses the start.
func (r *Run) checkVerified(context.Context) error {
	name := r.Role.Name
	id := state.IdentifyPolicy(r.Policy, r.Hook.Guard).With(r.extras)
	verified := r.fleet.State().Verified().Builds(r.Role.Dir, id)
	if slices.Contains(verified, r.Version) {
		return nil
	}
	if r.requireVerified {
		const message = "the present policy of %s has not passed fleet verify on Claude Code %s, so it was not started"
		return diag.Errorf(message, name, r.Version).
			Hintf("require.verified asks for a pass; run fleet verify --as-run %s with this build", name)
	}
	warning := diag.Errorf("%s has not passed fleet verify on Claude Code %s", name, r.Version)
	if len(verified) > 0 {
		last := verified[len(verified)-1]
		warning = diag.Errorf("this is Claude Code %s, and %s last passed fleet verify on %s", r.Version, name, last)
	}
	r.Warnings = append(r.Warnings, warning.Hintf("run fleet verify --as-run %s", name))
	return nil
}
