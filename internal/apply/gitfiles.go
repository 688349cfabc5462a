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
	answers := gitAnswers{configs: map[claude.User]git.UserConfig{}, protections: map[checkout]git.Protections{}}
	for _, r := range run.Plan.Roles {
		// A rollback knows no role's user, and leaves the files as they are.
		if !r.OwnsLog || r.After == nil || r.After.Site == nil {
			continue
		}
		if err := run.writeGitFiles(ctx, r, answers); err != nil {
			run.Plan.Warnings.Add(diag.Pos{}, "git will not work in a plain start of %s: %w", r.Role, err).
				Hintf("mend the cause, and sync again")
		}
	}
}

// gitAnswers holds what git has said during a sync, so that roles which share a user or a repository ask only once.
type gitAnswers struct {
	configs     map[claude.User]git.UserConfig
	protections map[checkout]git.Protections
}

// checkout is a working tree as one user sees it.
type checkout struct {
	user claude.User
	root string
}

func (run Run) writeGitFiles(ctx context.Context, r *plan.Role, answers gitAnswers) error {
	role := &policy.Role{Name: r.Role, Dir: r.Dir}
	if r.Owner != nil {
		role.User = strconv.Itoa(r.Owner.UID)
	}
	user, err := claude.UserOf(role)
	if err != nil {
		return err
	}
	gitUser := git.User{Home: user.Home}
	if !user.IsSelf() {
		gitUser.Credential = unixuser.Credential(&user.Owner)
	}
	config, known := answers.configs[user]
	if !known {
		if config, err = gitUser.Config(ctx, "/"); err != nil {
			return err
		}
		answers.configs[user] = config
	}
	launch := confine.Workspace{Dir: realpath.Of(r.Dir), Home: user.Home}
	protections, err := answers.protectionsIn(ctx, checkout{user: user, root: git.Root(launch.Dir)}, gitUser)
	if err == nil {
		config.Ignores, err = launch.KeepGitProtections(r.After.Policy, *r.After.Site, config, protections)
	}
	if err != nil {
		run.Plan.Warnings.Add(diag.Pos{}, "in a plain start of %s, %w", r.Role, err).Hintf("%s", diag.HintOf(err))
	}
	return run.Store.WriteGitFiles(r.Role, r.Owner, r.After.Site.GitFiles(r.After.Policy, launch, config, nil))
}

func (a gitAnswers) protectionsIn(ctx context.Context, tree checkout, gitUser git.User) (git.Protections, error) {
	protections, known := a.protections[tree]
	if known || tree.root == "" {
		return protections, nil
	}
	protections, err := gitUser.Protections(ctx, tree.root)
	if err == nil {
		a.protections[tree] = protections
	}
	return protections, err
}
