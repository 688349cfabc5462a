package push

import (
	"context"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"fleet/internal/capped"
	"fleet/internal/system/supervise"
)

const (
	// maxOutput bounds a listing that git makes of the agent's commits.
	maxOutput = 256 << 20
	// maxMessage bounds what is kept of git's and the remote's messages.
	maxMessage = 16 << 10
	// killDelay is how long git gets to remove its lock files.
	killDelay = 2 * time.Second
)

// fixedVariables keep git from the user's configuration, and from waiting for a person.
var fixedVariables = []string{
	"LC_ALL=C",
	"GIT_CONFIG_GLOBAL=/dev/null",
	"GIT_ALLOW_PROTOCOL=https:http:ssh:file",
	"GIT_NO_REPLACE_OBJECTS=1",
	"GIT_TERMINAL_PROMPT=0",
	"GIT_ASKPASS=",
	"SSH_ASKPASS_REQUIRE=never",
}

// fixedSettings hold whatever the system's configuration says.
var fixedSettings = []string{
	"-c", "core.hooksPath=/dev/null",
	"-c", "credential.helper=",
	"-c", "http.followRedirects=false",
	"-c", "gc.autoDetach=false",
	"-c", "maintenance.autoDetach=false",
}

// remoteCommands hold the token, and may wait for the remote without end. Git's other commands soon end by themselves.
var remoteCommands = []string{"ls-remote", "fetch", "push"}

// runner starts git in a repository of fleet's own.
type runner struct {
	program     string
	dir         string
	environment []string
}

// with returns a runner that sets more variables.
func (r runner) with(variables ...string) runner {
	r.environment = slices.Concat(r.environment, variables)
	return r
}

func (r runner) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, r.program, slices.Concat(fixedSettings, args)...)
	cmd.Dir = r.dir
	cmd.Env = slices.Concat(r.environment, fixedVariables, []string{"GIT_DIR=" + r.dir})
	// In a session of its own, ssh has no terminal at which to ask, and all that git starts can be ended together.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = killDelay
	return cmd
}

// output returns what git prints, without the last line break.
func (r runner) output(ctx context.Context, args ...string) (string, error) {
	return r.filter(ctx, nil, args...)
}

// filter is like output, and gives git an input.
func (r runner) filter(ctx context.Context, input io.Reader, args ...string) (string, error) {
	stdout := capped.Buffer{Limit: maxOutput}
	stderr := capped.Buffer{Limit: maxMessage}
	cmd := r.command(ctx, args...)
	cmd.Stdin = input
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	run := (*exec.Cmd).Run
	if slices.Contains(remoteCommands, args[0]) {
		run = supervise.RunWatched
	}
	if err := run(cmd); err != nil {
		return "", fmt.Errorf("git %s: %w\n%s", args[0], err, wholeLines(&stderr))
	}
	if stdout.IsCut() {
		return "", fmt.Errorf("git %s printed more than %d MiB", args[0], maxOutput>>20)
	}
	return strings.TrimSuffix(stdout.String(), "\n"), nil
}

// wholeLines leaves out a line that was cut, since half of a secret would escape the mask.
func wholeLines(output *capped.Buffer) string {
	text := output.String()
	if output.IsCut() {
		text = text[:strings.LastIndexByte(text, '\n')+1]
	}
	return strings.TrimSpace(text)
}
