package fleet

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"fleet/internal/diag"
)

// RunOutcome is how a run ended that had fleet as its parent.
type RunOutcome struct {
	// ExitCode is that of Claude Code, as a shell would give it.
	ExitCode int
	// Refusals counts the run's refused calls, if [RunOptions.CountRefusals] is set and Claude Code exited 0.
	Refusals int
}

// forwardedSignals are passed on to Claude Code while fleet is its parent.
var forwardedSignals = []os.Signal{
	os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGUSR1, syscall.SIGUSR2,
}

// Start starts Claude Code. It replaces this process, and then returns only on failure, unless
// fleet has to stay as the parent to filter a launcher's input or to count refusals.
func (r *Run) Start(ctx context.Context) (RunOutcome, error) {
	command, err := r.Command()
	if err != nil {
		return RunOutcome{}, err
	}
	// A signal that fleet has caught would otherwise be lost.
	if err := context.Cause(ctx); err != nil {
		return RunOutcome{}, err
	}
	if r.relay == nil && !r.options.CountRefusals {
		return RunOutcome{}, r.replaceProcess(command)
	}
	// From here on signals go to the child, which decides when to end.
	ctx = context.WithoutCancel(ctx)
	started := time.Now()
	code, err := r.runAsChild(ctx, command)
	if err != nil || code != 0 || !r.options.CountRefusals {
		return RunOutcome{ExitCode: code}, err
	}
	refusals, err := r.countRefusals(ctx, started)
	return RunOutcome{Refusals: refusals}, err
}

// replaceProcess turns this process into Claude Code. It returns only if that fails.
func (r *Run) replaceProcess(command []string) error {
	if err := os.Chdir(r.Dir); err != nil {
		return err
	}
	return r.startError(syscall.Exec(r.Program, command, r.environment()))
}

func (r *Run) startError(err error) error {
	problem := diag.Errorf("cannot start %s: %w", r.Program, err)
	if errors.Is(err, syscall.E2BIG) && !r.Trusted {
		return problem.Hintf("run fleet trust %s, so that its rules need not go on the command line", r.Role.Name)
	}
	return problem
}

// runAsChild runs Claude Code as a child, and passes signals on to it. It returns the child's
// exit code as a shell would.
func (r *Run) runAsChild(ctx context.Context, command []string) (code int, err error) {
	cmd := exec.CommandContext(ctx, r.Program, command[1:]...)
	cmd.Dir = r.Dir
	cmd.Env = r.environment()
	finish, err := r.connect(cmd)
	if err != nil {
		return 0, err
	}
	defer finish()
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, forwardedSignals...)
	defer signal.Stop(signals)
	r.fleet.config.commit()
	if err := cmd.Start(); err != nil {
		return 0, r.startError(err)
	}
	go func() {
		for s := range signals {
			_ = cmd.Process.Signal(s) // It may have ended already.
		}
	}()
	_ = cmd.Wait() // The state says how it ended.
	if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal()), nil
	}
	return cmd.ProcessState.ExitCode(), nil
}
