package fleet

import (
	"context"
	"errors"
	"os"
	"runtime/debug"
	"syscall"
	"time"

	"fleet/internal/claude"
	"fleet/internal/diag"
	"fleet/internal/state/runs"
	"fleet/internal/system/supervise"
)

// The exit codes that a run has in place of Claude Code's.
const (
	// exitUnknown is for a run whose refusals were to be counted, and could not be.
	exitUnknown = 2
	exitRefused = 3
	exitEnded   = 4
)

// startupTime is about how long Claude Code takes to start and to connect to the actions. A collection before that
// would compete with it, and would miss the garbage that connecting leaves.
const startupTime = time.Second

// RunOutcome is how a run ended.
type RunOutcome struct {
	// ExitCode is the code for fleet run to exit with, as a shell would give it.
	ExitCode int
	// Signal is set if Claude Code died by one that was not fleet's.
	Signal syscall.Signal
	// Ended is set if fleet ended the run, and says why.
	Ended *runs.Ending
	// Refusals counts the run's refused calls, if [RunOptions.CountRefusals] is set and Claude Code exited 0.
	Refusals int
}

// Start runs Claude Code as a child, and returns once all that it started has ended and the run has its record.
// The run's [Fleet] is of no use afterwards.
func (r *Run) Start(ctx context.Context) (RunOutcome, error) {
	started := time.Now()
	restoreTerminal := saveTerminal()
	child, disconnect, err := r.startChild(ctx)
	if err != nil {
		if r.live != nil {
			r.live.Abandon()
		}
		r.clearPlaceholders()
		return RunOutcome{}, err
	}
	// From here on signals go to the child, which decides when to end.
	ctx = context.WithoutCancel(ctx)
	r.releaseManifest()
	status, ended := r.watch(ctx, child)
	disconnect()
	r.clearPlaceholders()
	if ended != nil && status.Signaled() {
		restoreTerminal()
	}
	outcome := r.judgeExit(ctx, status, ended)
	if outcome.ExitCode == 0 && r.options.CountRefusals {
		outcome, err = r.judgeRefusals(ctx, started)
	}
	if err := r.finishRecord(ctx, outcome.ending(), outcome.ExitCode); err != nil {
		r.options.Warn(diag.Errorf("%w", err))
	}
	return outcome, err
}

// startChild starts Claude Code. The caller calls disconnect once it has ended.
func (r *Run) startChild(ctx context.Context) (child *supervise.Child, disconnect func(), err error) {
	command, err := r.Command()
	if err != nil {
		return nil, nil, err
	}
	program := supervise.Program{Path: r.Program, Args: command, Dir: r.Dir, Env: r.environment()}
	// A signal that fleet has caught would otherwise be lost.
	if err := context.Cause(ctx); err != nil {
		return nil, nil, err
	}
	streams, err := r.connect()
	if err != nil {
		return nil, nil, err
	}
	r.fleet.config.commit()
	if child, err = supervise.Start(program, streams.input, streams.output, r.ErrorOutput(os.Stderr)); err != nil {
		streams.disconnect()
		return nil, nil, r.startError(err)
	}
	return child, streams.disconnect, nil
}

// releaseManifest gives back the memory of the other roles, which a run could otherwise hold for hours.
func (r *Run) releaseManifest() {
	r.fleet.config.early = nil
	*r.fleet = Fleet{Options: r.fleet.Options, config: r.fleet.config}
	// The user's state file has an entry for each role too, and the reader remembers that file.
	r.userState.Projects = nil
	r.reader = claude.NewReader(r.fleet.Options.ManagedDir)
	time.AfterFunc(startupTime, debug.FreeOSMemory)
}

func (r *Run) startError(err error) error {
	problem := diag.Errorf("cannot start %s: %w", r.Program, err)
	if errors.Is(err, syscall.E2BIG) {
		return problem.Hintf("the arguments and variables are too long together; send a long prompt on stdin")
	}
	return problem
}

// judgeExit turns the status of Claude Code into the run's outcome. ended is nil unless a watcher ended the run.
func (r *Run) judgeExit(ctx context.Context, status syscall.WaitStatus, ended *runs.Ending) RunOutcome {
	code := supervise.ExitCode(status)
	if ended == nil {
		ended = r.explain(ctx, code)
	}
	switch {
	case ended != nil:
		return RunOutcome{ExitCode: exitEnded, Ended: ended}
	case status.Signaled():
		return RunOutcome{ExitCode: code, Signal: status.Signal()}
	}
	return RunOutcome{ExitCode: code}
}

// judgeRefusals returns the outcome of a run that exited 0, and is to fail if a call was refused.
func (r *Run) judgeRefusals(ctx context.Context, started time.Time) (RunOutcome, error) {
	refusals, err := r.countRefusals(ctx, started)
	switch {
	case err != nil:
		return RunOutcome{ExitCode: exitUnknown}, err
	case refusals > 0:
		return RunOutcome{ExitCode: exitRefused, Refusals: refusals}, nil
	}
	return RunOutcome{}, nil
}

// ending returns what the run's record says of its end.
func (o RunOutcome) ending() runs.Ending {
	switch {
	case o.Ended != nil:
		return *o.Ended
	case o.Signal != 0:
		return runs.Ending{Outcome: runs.Failed, Reason: "Claude Code died by a signal: " + o.Signal.String()}
	case o.ExitCode == 0 || o.Refusals > 0:
		return runs.Ending{Outcome: runs.Done}
	}
	return runs.Ending{Outcome: runs.Failed}
}
