package cli

import (
	"cmp"
	"context"
	"path/filepath"

	"fleet/internal/diag"
	"fleet/internal/git"
	"fleet/internal/manifest"
	"fleet/internal/plan"
	"fleet/internal/policy"
	"fleet/internal/unixuser"
)

// warnOfTrackedFiles speaks once for each file, at its first sync.
func warnOfTrackedFiles(ctx context.Context, p *plan.Plan, src manifest.Source) {
	var dirs, tracked []string
	for _, r := range p.Roles {
		if r.Action == plan.Update && r.Before == nil {
			dirs = append(dirs, r.Dir)
		}
	}
	var failure error
	for i, answer := range git.StatusOf(ctx, dirs, policy.SettingsFile) {
		if failure = cmp.Or(failure, answer.Err); answer.Status == git.Tracked {
			tracked = append(tracked, shortPath(src, filepath.Join(dirs[i], policy.SettingsFile)))
		}
	}
	if failure != nil {
		p.Warnings.Add(diag.Pos{}, "cannot tell whether git tracks the settings files: %w", failure).
			Hintf("if it does, a stash, reset or checkout undoes the lock; fleet check, run as the repository's owner, tells")
	}
	if len(tracked) > 0 {
		p.Warnings.Add(diag.Pos{}, "git tracks %s, so a stash, reset or checkout would undo the lock", diag.Names(tracked)).
			Hintf("git rm --cached each one, and add **/%s to .gitignore", policy.SettingsFile)
	}
}

// warnOfClosedFiles tells root what a role's user cannot get at. It goes by modes,
// and an ACL may know better, so it does not fail the sync.
func (a *app) warnOfClosedFiles(p *plan.Plan, program string) {
	var access unixuser.Access
	closed := func(want unixuser.Right, path func(*plan.Role) string) []string {
		return p.Names(func(r *plan.Role) bool {
			return unixuser.IsRoot() && !failed(r) && r.Owner != nil && !r.Owner.IsSelf() && !access.Permits(*r.Owner, want, path(r))
		})
	}
	if names := closed(unixuser.Read, func(r *plan.Role) string { return r.Place().Path() }); len(names) > 0 {
		a.warn(diag.Errorf("not locked down, since the role's user cannot read its settings: %s", diag.Names(names)).
			Hintf("give the file, and the folders above it, an owner or a mode that lets that user in"))
	}
	if names := closed(unixuser.Execute, func(*plan.Role) string { return program }); len(names) > 0 {
		a.warn(diag.Errorf("refusals will not be logged, since the role's user cannot run %s: %s", program, diag.Names(names)).
			Hintf("install it where every user can, such as /usr/local/bin"))
	}
}
