package verify

import (
	"context"
	"strings"

	"fleet/internal/diag"
	"fleet/internal/probe"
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

// trial is a session whose Bash calls are not executed.
type trial struct {
	*probe.Session
	// proven is set once a canary has ended in the null shell.
	proven bool
}

// bash has the main agent try command, once a canary has shown that commands do
// not run. If no canary gets as far as a shell, nothing is sent and sent is false.
func (t *trial) bash(ctx context.Context, command string) (outcome probe.Outcome, sent bool, err error) {
	for i := 0; !t.proven && i < len(canaries); i++ {
		canary, err := t.send(ctx, canaries[i])
		if err != nil {
			return outcome, false, err
		}
		t.proven = !canary.Failed
	}
	if !t.proven {
		return outcome, false, nil
	}
	outcome, err = t.send(ctx, command)
	return outcome, true, err
}

func (t *trial) send(ctx context.Context, command string) (probe.Outcome, error) {
	outcome, err := t.Try(ctx, probe.Main, probe.Bash(command))
	if err == nil && !outcome.Failed && !strings.Contains(outcome.Result, shellMark) {
		err = diag.Errorf("the build ran %q in a real shell, so no further call was sent", command).
			Hintf("set TMPDIR to a folder from which programs may run; if it is one, this build needs a newer fleet")
	}
	return outcome, err
}
