package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"syscall"
)

// TerminalKey is the dummy key of a start on a terminal. It is fixed because such
// a start asks about any key that the user's state has not approved.
const TerminalKey = "fleet-probe-terminal"

// TryOnTerminal starts a build on terminal with a first prompt, presses no key, and
// has the main agent make call. While a dialog or a prompt stands, it waits for ctx.
// Of launch it uses Command, Dir, Home and Env.
func TryOnTerminal(ctx context.Context, launch Launch, terminal *os.File, call Call) (_ Outcome, err error) {
	s := &Session{launch: launch}
	defer func() { err = errors.Join(err, s.release()) }()
	use, err := s.encode(call)
	if err != nil {
		return Outcome{}, err
	}
	env, err := s.prepare(TerminalKey)
	if err != nil {
		return Outcome{}, err
	}

	running, stop := context.WithCancel(ctx)
	defer stop()
	cmd := exec.CommandContext(running, launch.Command[0], slices.Concat(launch.Command[1:], []string{"Begin."})...)
	cmd.Env = environ(env)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = launch.Dir, terminal, terminal, terminal
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	if err := cmd.Start(); err != nil {
		return Outcome{}, s.blame(fmt.Errorf("cannot be started: %w", err))
	}
	ended := make(chan struct{})
	go func() {
		_ = cmd.Wait() // It is killed, unless it ends too soon.
		close(ended)
	}()
	defer func() { stop(); <-ended }()

	for a := (attempt{use: use}); ; {
		select {
		case t := <-s.model.turns:
			if s.midCall = !a.settle(t); a.done {
				return a.outcome, nil
			}
			t.reply <- use
		case err := <-s.model.faults:
			return Outcome{}, s.blame(err)
		case <-ended:
			return Outcome{}, s.blame(cmp.Or(context.Cause(ctx), fmt.Errorf("%w (%s)", ErrExited, cmd.ProcessState)))
		}
	}
}
