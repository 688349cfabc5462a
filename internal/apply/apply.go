// Package apply carries a plan out. Its order of writes follows from the crash
// invariants in docs/design/state.md.
package apply

import (
	"context"
	"errors"
	"runtime"
	"slices"

	"github.com/hashicorp/go-multierror"

	"fleet/internal/diag"
	"fleet/internal/parallel"
	"fleet/internal/plan"
	"fleet/internal/policy"
	"fleet/internal/state"
	"fleet/internal/state/runs"
)

// ErrNotReached is the failure of a role that was not tried.
var ErrNotReached = errors.New("not reached")

// Run is one plan on its way to the disk.
type Run struct {
	Plan   *plan.Plan
	Store  *state.Store
	Record *state.Record
	// Header describes the command, for the history.
	Header   state.Header
	Progress parallel.Progress
}

// Apply writes each role's files, and marks in the plan those that it could not.
// It returns the ID of the history's new entry, or 0 if no file changed, and the
// failures that are no single role's. When ctx ends it stops between files.
func (run Run) Apply(ctx context.Context) (id int, err error) {
	var writes []*plan.Role
	for _, r := range run.Plan.Roles {
		if r.Writes() {
			writes = append(writes, r)
		} else if r.Action == plan.None {
			run.Record.Set(r.Target, r.After)
		}
	}
	run.prepareLogs()
	run.prepareGitFiles(ctx)
	run.prepareNetworkScript()
	// Once a renamed role's file is written, no later command knows the name that its runs are kept under.
	renamed := slices.DeleteFunc(slices.Clone(writes), func(r *plan.Role) bool { return r.FormerName() == "" })
	_ = run.revokeRuns(renamed) // The call below tries again, and reports what fails.
	// This comes last, so that a run which starts meanwhile either is seen here or sees its new file.
	defer func() { err = multierror.Append(err, run.revokeRuns(run.Plan.Roles), run.markStops()).ErrorOrNil() }()
	if len(writes) == 0 {
		return 0, run.Store.SaveRecord(run.Record)
	}

	return run.writeWithHistory(ctx, writes)
}

// writeWithHistory saves the old bytes, writes the files, and then records what was written.
func (run Run) writeWithHistory(ctx context.Context, writes []*plan.Role) (id int, err error) {
	entry := run.entry(writes)
	if err := run.Store.Begin(entry); err != nil && run.Plan.Urgent {
		failUnfinished(writes, run.write(ctx, writes))
		return 0, diag.Errorf("this is missing from the history: %w", err)
	} else if err != nil {
		for _, r := range writes {
			r.Fail(ErrNotReached)
		}
		return 0, diag.Errorf("no file was changed, since the old bytes could not be saved first: %w", err)
	}
	replaced := run.write(ctx, writes)

	planned := 0
	for _, r := range writes {
		planned += len(r.Files)
	}
	var failures *multierror.Error
	if failUnfinished(writes, replaced) {
		problem := diag.Errorf("interrupted after %d of %s", len(replaced), diag.Count(planned, "file")).
			Hintf("each file is wholly old or wholly new; run the command again to finish, or fleet rollback to undo")
		failures = multierror.Append(failures, problem)
	}
	// A write that failed, as on a full disk, leaves the change as unfinished as a signal does.
	entry.Interrupted = len(replaced) < planned
	if err := run.Store.Finish(entry, run.Record, replaced); err != nil {
		problem := diag.Errorf("the state was not brought up to date, which the next sync will do: %w", err)
		failures = multierror.Append(failures, problem)
	}
	if len(entry.Changes) > 0 {
		id = entry.ID
	}
	return id, failures.ErrorOrNil()
}

// failUnfinished fails each role that has a file which was never tried, and reports whether there was one.
func failUnfinished(writes []*plan.Role, replaced state.Replaced) (some bool) {
	for _, r := range writes {
		if len(r.Files) == 0 {
			continue
		}
		last := r.Files[len(r.Files)-1]
		if !r.Failed() && !replaced[r.PlaceOf(last.Path).Path()] {
			r.Fail(ErrNotReached)
			some = true
		}
	}
	return some
}

// prepareLogs comes before any file names a log. A role with no log is still locked,
// so a failure is only a warning.
func (run Run) prepareLogs() {
	roles := run.Plan.Roles
	errs := make([]error, len(roles))
	parallel.Each(context.Background(), len(roles), runtime.GOMAXPROCS(0), nil, func(i int) {
		if r := roles[i]; r.OwnsLog && r.Action != plan.Error {
			errs[i] = run.Store.PrepareLog(r.Role, r.Owner)
		}
	})
	for i, err := range errs {
		if err != nil {
			const problem = "refusals in role %s will not be logged: %w"
			run.Plan.Warnings.Add(diag.Pos{File: run.Store.Logs()}, problem, roles[i].Role, err).
				Hintf("move aside what stands in place of its log folder, and sync again")
		}
	}
}

// revokeRuns ends the runs that hold what their roles have lost. It looks at roles that did not
// change too, in case an earlier command was killed before it got this far.
func (run Run) revokeRuns(roles []*plan.Role) error {
	ended := make([]int, len(roles))
	errs := make([]error, len(roles))
	parallel.Each(context.Background(), len(roles), runtime.GOMAXPROCS(0), nil, func(i int) {
		if r := roles[i]; r.After != nil && !r.Failed() {
			ended[i], errs[i] = run.revokeRunsOf(r)
		}
	})
	var failures *multierror.Error
	for i, r := range roles {
		if errs[i] != nil && !r.Stopped {
			problem := diag.Errorf("a run of role %s may keep what the role has lost: %w", r.Role, errs[i]).
				Hintf("run fleet stop %s, and remove runs from the role's log folder before you resume it", r.Role)
			failures = multierror.Append(failures, problem)
		}
		if ended[i] > 0 {
			const notice = "%s of role %s will end, since the role has lost something that it started with"
			run.Plan.Warnings.Add(diag.Pos{}, notice, diag.Count(ended[i], "run"), r.Role)
		}
	}
	return failures.ErrorOrNil()
}

func (run Run) revokeRunsOf(r *plan.Role) (ended int, err error) {
	ended, err = runs.Of(run.Store.Dir, r.Role).Revoke(r.After.Policy, r.After.Extras)
	if former := r.FormerName(); former != "" {
		// No later sync would find these runs, so they keep nothing.
		more, formerErr := runs.Of(run.Store.Dir, former).Revoke(policy.Policy{}, state.Extras{})
		return ended + more, errors.Join(err, formerErr)
	}
	return ended, err
}

// markStops gives each stopped role its mark in the state, which it lacks if it was renamed or
// the state was lost. A former name keeps its mark if another stopped role now has that name.
func (run Run) markStops() (err error) {
	stopped := map[string]bool{}
	for _, r := range run.Plan.Roles {
		if r.Stopped {
			stopped[r.Role] = true
		}
	}
	for _, r := range run.Plan.Roles {
		if !r.Stopped || r.Failed() {
			continue
		}
		markErr := run.Store.SetStopped(r.Role, true)
		if former := r.FormerName(); markErr == nil && former != "" && !stopped[former] {
			markErr = run.Store.SetStopped(former, false)
		}
		err = errors.Join(err, markErr)
	}
	return err
}
