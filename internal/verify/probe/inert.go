package probe

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"fleet/internal/diag"
	"fleet/internal/verify/probe/scripted"
)

// The null shell takes bash's place. It ignores its arguments and prints a mark,
// so the mark in a result proves both that a call was allowed and that it did not run.
const (
	shellMark = "fleet-null-shell"
	nullShell = "#!/bin/sh\necho " + shellMark + "\n"
)

// canaries are harmless in a real shell, and need no rule. There are several
// because a role may deny any one of them.
var canaries = []string{"pwd", "echo canary", "true"}

// ErrNoCanary means that no command was sent, since none was proved harmless.
var ErrNoCanary = fmt.Errorf("the role refuses every canary (%s), so nothing shows that a command would not run",
	strings.Join(canaries, ", "))

// nullShellPath ends in bash because a build accepts a shell only by that name.
func nullShellPath(scratch string) string { return filepath.Join(scratch, "bash") }

func writeNullShell(scratch string) error {
	// A process forked while the file is open would keep it from being run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return os.WriteFile(nullShellPath(scratch), []byte(nullShell), 0o700)
}

// inertEnvironment exempts no host from the proxy, so that a WebFetch cannot
// reach a service on this machine either. A build fetches only over HTTPS.
func inertEnvironment(model *scripted.Server, scratch string) map[string]string {
	return map[string]string{
		"CLAUDE_CODE_SHELL": nullShellPath(scratch),
		"SHELL":             nullShellPath(scratch),
		"HTTPS_PROXY":       model.URL,
		"https_proxy":       model.URL,
	}
}

// Judge has the main agent of an inert launch make calls, for their verdicts
// alone. It sends a command only once a canary has shown that commands do not run.
func (s *Session) Judge(ctx context.Context, calls ...ToolUse) ([]Outcome, error) {
	if !s.launch.Inert {
		return nil, errors.New("only an inert launch can judge calls")
	}
	uses := func(tool string) bool {
		return slices.ContainsFunc(calls, func(c ToolUse) bool { return c.Tool == tool })
	}
	if uses("Bash") {
		if err := s.proveNullShell(ctx); err != nil {
			return nil, err
		}
	}
	if uses("WebFetch") {
		// The preflight asks a remote service about the host, which a probe cannot reach.
		if err := s.AddSettings(ctx, map[string]bool{"skipWebFetchPreflight": true}); err != nil {
			return nil, err
		}
	}
	outcomes, err := s.TryAll(ctx, Main, calls...)
	for i, outcome := range outcomes {
		ran := calls[i].Tool == "Bash" && !outcome.Failed
		if ran && !strings.Contains(outcome.Result, shellMark) && !strings.Contains(outcome.Result, "background") {
			return nil, realShellError(calls[i].Input)
		}
	}
	return outcomes, err
}

func (s *Session) proveNullShell(ctx context.Context) error {
	if offered, err := s.Offers(ctx, "Bash"); !offered {
		return err // No command can run without the tool.
	}
	for _, command := range canaries {
		if s.shellIsNull {
			break
		}
		canary, err := s.Try(ctx, Main, Bash(command))
		if err != nil {
			return err
		}
		if !canary.Failed && !strings.Contains(canary.Result, shellMark) {
			return realShellError(command)
		}
		s.shellIsNull = !canary.Failed
	}
	if !s.shellIsNull {
		return ErrNoCanary
	}
	return nil
}

func realShellError(command any) error {
	return diag.Errorf("the build ran %q in a real shell, so no further call was sent", command).
		Hintf("set TMPDIR to a folder from which programs may run; if it is one, this build needs a newer fleet")
}
