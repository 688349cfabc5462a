package action

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"fleet/internal/confine"
	"fleet/internal/secret"
	"fleet/internal/system/supervise"
)

// Host is what the command actions of one run share.
type Host struct {
	// Environ is the environment of the run. A command gets only its [BareEnvironment].
	Environ []string
	// Scratch is a folder that the role can neither read nor write. Each call has a folder in it while it runs.
	Scratch string
	// CanWrite reports whether the role can write a path, whose parent has no symlink in it. If it is nil, the role
	// can write nothing.
	CanWrite func(path string) bool
	// Secrets is needed only to run a command.
	Secrets secret.Values
}

var errFlood = fmt.Errorf("it printed more than %d MiB", floodBytes>>20)

// Run runs the command, and returns once all that it started has ended. It kills them after the timeout, or when
// ctx ends. The executable must have called [supervise.KeepIfAsked].
func (c *Command) Run(ctx context.Context, host Host, timeout time.Duration) Result {
	result, err := c.runInNewFolder(ctx, host, timeout)
	if err != nil {
		return Result{Text: host.Secrets.Mask("The command could not start: " + err.Error() + ".")}
	}
	return result
}

func (c *Command) runInNewFolder(ctx context.Context, host Host, timeout time.Duration) (Result, error) {
	if !filepath.IsAbs(host.Scratch) {
		return Result{}, errors.New("the run has no folder for its actions")
	}
	if err := os.MkdirAll(host.Scratch, 0o700); err != nil {
		return Result{}, err
	}
	folder, err := os.MkdirTemp(host.Scratch, "call-")
	if err != nil {
		return Result{}, err
	}
	defer func() { _ = os.RemoveAll(folder) }() // What stays behind does not change how the call went.
	program, err := c.programIn(folder, host)
	if err != nil {
		return Result{}, err
	}

	ctx, stopTimer := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("it timed out after %s", timeout))
	defer stopTimer()
	ctx, kill := context.WithCancelCause(ctx)
	defer kill(nil)
	stdout := newOutput(maxStdout, func() { kill(errFlood) })
	stderr := newOutput(maxStderr, stdout.onFlood)
	status, err := supervise.Run(ctx, program, strings.NewReader(c.Stdin), stdout, stderr)
	if err != nil {
		return Result{}, fmt.Errorf("%s: %w", program.Path, err)
	}
	if !status.Exited() {
		for _, name := range c.action.Secrets {
			value, _ := host.Secrets.Get(name) // The command started, so the secret is there.
			stdout.dropUnfinished(value)
			stderr.dropUnfinished(value)
		}
	}
	failure := describeFailure(status, context.Cause(ctx))
	return resultOf(failure, stdout.text(host.Secrets.Mask), stderr.text(host.Secrets.Mask)), nil
}

// programIn returns what to start, and gives it an empty working folder, home and temporary folder in folder.
func (c *Command) programIn(folder string, host Host) (supervise.Program, error) {
	path, err := host.FindProgram(c.action)
	if err != nil {
		return supervise.Program{}, err
	}
	work := filepath.Join(folder, "work")
	env := confine.ParseEnvironment(BareEnvironment(host.Environ))
	env["HOME"] = filepath.Join(folder, "home")
	env["TMPDIR"] = filepath.Join(folder, "tmp")
	for _, dir := range []string{work, env["HOME"], env["TMPDIR"]} {
		if err := os.Mkdir(dir, 0o700); err != nil {
			return supervise.Program{}, err
		}
	}
	maps.Copy(env, c.action.Env)
	env["PATH"] = strings.Join(host.closedFolders(host.searchPath(c.action)), ":")
	for variable, name := range c.action.Secrets {
		value, ok := host.Secrets.Get(name)
		if !ok {
			return supervise.Program{}, fmt.Errorf("the secret %s was not read", name)
		}
		env[variable] = value
	}
	return supervise.Program{Path: path, Args: c.Args, Dir: work, Env: entriesOf(env)}, nil
}

// describeFailure says how a command failed, or returns "". killed is why fleet killed it, if it did.
func describeFailure(status syscall.WaitStatus, killed error) string {
	const partlyDone = " It may have done part of its work."
	switch {
	case status.Exited() && status.ExitStatus() == 0:
		return ""
	case status.Exited():
		return fmt.Sprintf("The command failed with exit code %d.", status.ExitStatus())
	case errors.Is(killed, context.Canceled):
		return "The command was killed, because the call was cancelled." + partlyDone
	case killed != nil:
		return fmt.Sprintf("The command was killed, because %v.", killed) + partlyDone
	}
	return fmt.Sprintf("The command was ended by a signal (%s).", status.Signal()) + partlyDone
}

func resultOf(failure, stdout, stderr string) Result {
	var parts []string
	if failure != "" {
		parts = append(parts, failure)
	}
	if stdout != "" {
		parts = append(parts, stdout)
	}
	if stderr != "" {
		parts = append(parts, "Standard error:\n"+stderr)
	}
	text := cmp.Or(strings.Join(parts, "\n"), "The command succeeded and printed nothing.")
	return Result{Text: text, OK: failure == ""}
}
