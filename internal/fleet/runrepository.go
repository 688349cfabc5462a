package fleet

import (
	"context"
	"time"

	"fleet/internal/confine"
	"fleet/internal/diag"
	"fleet/internal/hook"
	"fleet/internal/state/runs"
	"fleet/internal/system/git"
)

// leftBehindTimeout bounds the questions to git at the end of a run, since commands could have made it hang.
const leftBehindTimeout = 30 * time.Second

// openRepository returns the workspace in which the commands of a confined role can use git.
func (r *Run) openRepository(ctx context.Context, workspace confine.Workspace) (confine.Workspace, error) {
	repo := git.Locate(ctx, workspace.Dir)
	if err := workspace.RequireOwnRepository(r.Policy, repo); err != nil {
		return workspace, diag.Errorf("%w, so %s was not started", err, r.Role.Name).Hintf("%s", diag.HintOf(err))
	}
	workspace, err := workspace.OpenRepository(r.Policy, *r.site, repo)
	// A role's own folder commonly lies in the manifest's repository, which is closed to it on purpose.
	if err != nil && r.Elsewhere {
		r.Warnings.Add(diag.Pos{}, "git will not work in %s: %w", r.Dir, err).Hintf("%s", diag.HintOf(err))
	}
	return workspace, nil
}

// watchRepository readies the opened repository for the sandbox, and has the run's end name each read-only file that
// git could not bring along to another commit.
func (r *Run) watchRepository(ctx context.Context) error {
	repo := r.workspace.Repository
	if !repo.Exists() || r.options.DryRun {
		return nil
	}
	var err error
	if r.pins, err = repo.PinControlFiles(); err != nil {
		r.Warnings.Add(diag.Pos{}, "git may not work in %s: %w", r.Dir, err).
			Hintf("let the role's user write %s", repo.CommonDir)
	}
	hidden := r.workspace.HiddenInRepository(r.Policy)
	if err := repo.SkipTracked(ctx, hidden.Candidates(), hidden.Has); err != nil {
		r.Warnings.Add(diag.Pos{}, "a commit in %s may delete the files that the role hides: %w", r.Dir, err).
			Hintf("see that git status works there, and that no other git is at work")
	}
	mark, err := repo.Mark(ctx)
	if err != nil {
		r.Warnings.Add(diag.Pos{}, "a commit that reverts a read-only file in %s will go unnoticed: %w", r.Dir, err)
		return nil
	}
	isClosed := r.workspace.ClosedToGit(r.Policy, *r.site)
	r.watchers = append(r.watchers, func(ctx context.Context) (runs.Ending, bool) {
		<-ctx.Done()
		r.reportLeftBehind(context.WithoutCancel(ctx), mark, isClosed)
		return runs.Ending{}, false
	})
	return nil
}

// reportLeftBehind names each file that stayed behind, in a warning and in the role's log.
func (r *Run) reportLeftBehind(ctx context.Context, mark git.Mark, isClosed func(path string) bool) {
	ctx, cancel := context.WithTimeout(ctx, leftBehindTimeout)
	defer cancel()
	found, err := mark.LeftBehind(ctx, isClosed)
	if err != nil {
		r.options.Warn(diag.Errorf("cannot tell whether a commit in %s reverts a read-only file: %w", r.Dir, err))
	}
	var records []hook.Record
	for _, file := range found {
		r.options.Warn(leftBehindProblem(file))
		records = append(records, hook.Record{Tool: hook.CheckoutTool, Input: file.Path, Reason: hook.LeftBehind})
	}
	if err := hook.LogForRun(r.fleet.State().LogFile(r.Role.Name), r.Role.Name, r.id, r.Dir, records); err != nil {
		r.options.Warn(diag.Errorf("cannot write the log of %s: %w", r.Role.Name, err))
	}
}

func leftBehindProblem(file git.LeftBehind) *diag.Problem {
	if file.Commit == "" {
		return diag.Errorf("the sandbox kept %q from following HEAD, so the next commit may revert it", file.Path).
			Hintf("restore it from HEAD, outside the sandbox")
	}
	return diag.Errorf("commit %.12s reverts %q, which the sandbox kept from following HEAD", file.Commit, file.Path).
		Hintf("take that change out of the commit; next time, check the branch out before the run")
}
