package apply

import (
	"context"
	"runtime"
	"slices"
	"strconv"

	"fleet/internal/claude"
	"fleet/internal/confine"
	"fleet/internal/diag"
	"fleet/internal/parallel"
	"fleet/internal/plan"
	"fleet/internal/policy"
	"fleet/internal/system/git"
	"fleet/internal/system/realpath"
	"fleet/internal/system/unixuser"
)

// prepareGitFiles writes the files that a plain start of each confined role names to git. Without them a role is still
// confined, so a failure is only a warning.
func (run Run) prepareGitFiles(ctx context.Context) {
	answers := &gitAnswers{}
	warnings := make([]diag.List, len(run.Plan.Roles))
	parallel.Each(ctx, len(run.Plan.Roles), runtime.GOMAXPROCS(0), nil, func(i int) {
		r := run.Plan.Roles[i]
		// A rollback knows no role's user, and leaves the files as they are.
		if !r.OwnsLog || r.After == nil || r.After.Site == nil {
			return
		}
		if err := run.writeGitFiles(ctx, r, answers, &warnings[i]); err != nil {
			warnings[i].Add(diag.Pos{}, "git will not work in a plain start of %s: %w", r.Role, err).
				Hintf("mend the cause, and sync again")
		}
	})
	run.Plan.Warnings = append(run.Plan.Warnings, slices.Concat(warnings...)...)
}

// gitAnswers holds what git has said during a sync, so that roles which share a user or a repository ask only once.
type gitAnswers struct {
	copies      parallel.Memo[configCopy, string]
	configs     parallel.Memo[claude.User, answer[git.UserConfig]]
	protections parallel.Memo[checkout, answer[git.Protections]]
	roots       git.Roots
	realPaths   realpath.Cache
}

// answer is what one call of git gave.
type answer[T any] struct {
	value T
	err   error
}

// configCopy is all that the copy of a user's configuration depends on.
type configCopy struct {
	user   claude.User
	access confine.GitAccess
}

// checkout is a working tree as one user sees it.
type checkout struct {
	user claude.User
	root string
}

func (run Run) writeGitFiles(ctx context.Context, r *plan.Role, answers *gitAnswers, warnings *diag.List) error {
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
	config, err := answers.configOf(ctx, user, gitUser)
	if err != nil {
		return err
	}
	launch := confine.Workspace{Dir: answers.realPaths.Of(r.Dir), Home: user.Home}
	protections, err := answers.protectionsIn(ctx, checkout{user: user, root: answers.roots.Of(launch.Dir)}, gitUser)
	if err == nil {
		config.Ignores, err = launch.KeepGitProtections(r.After.Policy, *r.After.Site, config, protections)
	}
	if err != nil {
		warnings.Add(diag.Pos{}, "in a plain start of %s, %w", r.Role, err).Hintf("%s", diag.HintOf(err))
	}
	wanted := configCopy{user: user, access: launch.GitAccess(r.After.Policy, config)}
	makeCopy := func(configCopy) string { return confine.GitConfig(user.Home, config, wanted.access) }
	files := confine.GitFiles{
		Config: answers.copies.Get(wanted, makeCopy),
		Ignore: r.After.Site.GitIgnore(r.After.Policy, launch, config.Ignores, nil, &answers.roots),
	}
	return run.Store.WriteGitFiles(r.Role, r.Owner, files)
}

func (a *gitAnswers) configOf(ctx context.Context, user claude.User, gitUser git.User) (git.UserConfig, error) {
	got := a.configs.Get(user, func(claude.User) answer[git.UserConfig] {
		config, err := gitUser.Config(ctx, "/")
		return answer[git.UserConfig]{config, err}
	})
	return got.value, got.err
}

func (a *gitAnswers) protectionsIn(ctx context.Context, tree checkout, gitUser git.User) (git.Protections, error) {
	if tree.root == "" {
		return git.Protections{}, nil
	}
	got := a.protections.Get(tree, func(checkout) answer[git.Protections] {
		protections, err := gitUser.Protections(ctx, tree.root)
		return answer[git.Protections]{protections, err}
	})
	return got.value, got.err
}
