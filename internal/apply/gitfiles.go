package apply

import (
	"context"
	"strconv"

	"fleet/internal/claude"
	"fleet/internal/confine"
	"fleet/internal/diag"
	"fleet/internal/plan"
	"fleet/internal/policy"
	"fleet/internal/system/git"
	"fleet/internal/system/realpath"
	"fleet/internal/system/unixuser"
)

// prepareGitFiles writes the files that a plain start of each confined role names to git. Without them a role is still
// confined, so a failure is only a warning.
func (run Run) prepareGitFiles(ctx context.Context) {
	configs := map[claude.User]git.UserConfig{}
	for _, r := range run.Plan.Roles {
		// A rollback knows no role's user, and leaves the files as they are.
		if !r.OwnsLog || r.After == nil || r.After.Site == nil {
			continue
		}
		if err := run.writeGitFiles(ctx, r, configs); err != nil {
			run.Plan.Warnings.Add(diag.Pos{}, "git will not work in a plain start of %s: %w", r.Role, err).
				Hintf("mend the cause, and sync again")
		}
	}
}

// writeGitFiles asks git once for each user, and keeps the answers in configs.
func (run Run) writeGitFiles(ctx context.Context, r *plan.Role, configs map[claude.User]git.UserConfig) error {
	role := &policy.Role{Name: r.Role, Dir: r.Dir}
	if r.Owner != nil {
		role.User = strconv.Itoa(r.Owner.UID)
	}
	user, err := claude.UserOf(role)
	if err != nil {
		return err
	}
	config, known := configs[user]
	if !known {
		gitUser := git.User{Home: user.Home}
		if !user.IsSelf() {
			gitUser.Credential = unixuser.Credential(&user.Owner)
		}
		if config, err = gitUser.Config(ctx, "/"); err != nil {
			return err
		}
		configs[user] = config
	}
	launch := confine.Workspace{Dir: realpath.Of(r.Dir), Home: user.Home}
	return run.Store.WriteGitFiles(r.Role, r.After.Site.GitFiles(r.After.Policy, launch, config, nil))
}
