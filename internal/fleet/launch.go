package fleet

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"fleet/internal/claude"
	"fleet/internal/diag"
	"fleet/internal/hook"
	"fleet/internal/hook/denylog"
	"fleet/internal/hook/hookcmd"
	"fleet/internal/state"
	"fleet/internal/state/runs"
)

// Launch is a start of Claude Code in a role, ready to be made.
type Launch struct {
	claude.Launch
	// Program is the path of Claude Code.
	Program  string
	Warnings diag.List

	state     state.Dir
	userState claude.State
	commit    func()
	// settings is the role's file as it was before the launch was worked out.
	settings []byte
	// id is set once the run is registered.
	id string
	// relay is set if a launcher's input has to be filtered.
	relay *claude.Relay
}

// Command returns the program and its arguments.
func (l *Launch) Command() ([]string, error) {
	args, err := l.Arguments()
	return slices.Concat([]string{l.Program}, l.DenyFlags(), args), err
}

// Register makes this process a run that status lists, and that a sync can end.
func (l *Launch) Register() error {
	l.id = rand.Text()
	pinned := l.Pinned()
	path, err := runs.Of(l.state, l.Role.Name).Register(l.id, l.Dir, pinned)
	switch {
	case err != nil && len(pinned.Allow)+len(pinned.Directories) == 0 && pinned.Confine == nil:
		l.Warnings.Add(diag.Pos{}, "fleet status will not list this run: %w", err)
		return nil
	case err != nil:
		return diag.Errorf("cannot record this run for a later sync to revoke, so %s was not started: %w", l.Role.Name, err).
			Hintf("free some room, or run fleet sync, which gives the role's user a log folder")
	}
	// A sync that came before the registration did not see this run.
	if now, err := os.ReadFile(l.Role.SettingsPath()); err != nil || !bytes.Equal(now, l.settings) {
		return diag.Errorf("%s was synced while it was starting, so it was not started", l.Role.Name).Hintf("run it again")
	}
	l.Handlers = map[string]hookcmd.Handler{claude.PreToolUse: l.Hook.RevocationHandler(path)}
	if l.Elsewhere && l.state.RotateSessions(l.Role.Name) == nil {
		l.Handlers["SessionStart"] = hookcmd.AppendHandler(l.state.SessionsFile(l.Role.Name))
	}
	return nil
}

func (l *Launch) environment() []string {
	return append(l.Environment(l.inherited()), hook.RunVar+"="+l.id)
}

// Exec replaces this process with Claude Code. It returns only if that fails.
func (l *Launch) Exec(ctx context.Context) error {
	command, err := l.Command()
	// A signal that fleet has caught would otherwise be lost with it.
	if err := errors.Join(err, context.Cause(ctx), os.Chdir(l.Dir)); err != nil {
		return err
	}
	return l.startError(syscall.Exec(l.Program, command, l.environment()))
}

func (l *Launch) startError(err error) error {
	problem := diag.Errorf("cannot start %s: %w", l.Program, err)
	if errors.Is(err, syscall.E2BIG) && !l.Trusted {
		return problem.Hintf("run fleet trust %s, so that its rules need not go on the command line", l.Role.Name)
	}
	return problem
}

// Wait runs Claude Code as a child, and passes signals on to it. It returns the child's exit
// code as a shell would, and, if count is set, how many of the run's calls were refused.
func (l *Launch) Wait(ctx context.Context, count bool) (code, refused int, err error) {
	command, err := l.Command()
	if err := errors.Join(err, context.Cause(ctx)); err != nil {
		return 0, 0, err
	}
	cmd := exec.CommandContext(context.WithoutCancel(ctx), l.Program, command[1:]...)
	cmd.Dir = l.Dir
	cmd.Env = l.environment()
	finish, err := l.connect(cmd)
	if err != nil {
		return 0, 0, err
	}
	defer finish()
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGUSR1, syscall.SIGUSR2)
	defer signal.Stop(signals)
	l.commit()
	started := time.Now()
	if err := cmd.Start(); err != nil {
		return 0, 0, l.startError(err)
	}
	go func() {
		for s := range signals {
			_ = cmd.Process.Signal(s) // It may have ended already.
		}
	}()
	_ = cmd.Wait() // The state says how it ended.
	if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal()), 0, nil
	}
	if !cmd.ProcessState.Success() || !count {
		return cmd.ProcessState.ExitCode(), 0, nil
	}
	refused, err = l.countRefusals(context.WithoutCancel(ctx), started)
	return 0, refused, err
}

func (l *Launch) countRefusals(ctx context.Context, started time.Time) (refused int, err error) {
	// A file's time may lag the clock by a tick.
	filter := denylog.Filter{Roles: []string{l.Role.Name}, Since: started.Add(-time.Second)}
	logs := denylog.Local(l.state.Logs(), filter)
	err = logs.Each(ctx, func(e *denylog.Entry) error {
		if e.Run == l.id {
			refused++
		}
		return nil
	})
	doubts := slices.Concat(logs.Failures, logs.Gaps, denylog.HookGaps(l.state, []hookcmd.Hook{l.Hook}, filter))
	if err == nil && refused == 0 && len(doubts) > 0 {
		err = diag.Errorf("cannot tell whether a call of this run was refused: %w", doubts[0])
	}
	return refused, err
}
