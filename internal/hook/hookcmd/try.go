package hookcmd

import (
	"context"
	"errors"
	"io/fs"
	"os/exec"
	"strings"
	"time"

	"fleet/internal/capped"
	"fleet/internal/diag"
	"fleet/internal/hook"
	"fleet/internal/policy"
)

// InstallHint says what to do when the hook does not work.
const InstallHint = "install fleet-hook beside fleet (go install ./cmd/... installs both), or name it in options.hook"

// maxAnswer is how much of the answer is kept, since a wrong program may never stop printing.
const maxAnswer = 4096

// Try runs program once, with no log, and fails unless it denies with the message
// that it was given.
func Try(ctx context.Context, program string) error {
	const message = "fleet is trying its hook"
	ctx, cancel := context.WithTimeout(ctx, timeoutSeconds*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, "--event", string(hook.PermissionRequest), "--message", message)
	cmd.Stdin = strings.NewReader("{}")
	out := capped.Buffer{Limit: maxAnswer}
	cmd.Stdout = &out
	cmd.WaitDelay = time.Second

	var fault string
	switch err := cmd.Run(); {
	case errors.Is(err, fs.ErrNotExist):
		fault = "is missing"
	case errors.Is(err, fs.ErrPermission):
		fault = "is not executable"
	case ctx.Err() != nil:
		fault = "did not answer in time"
	case err != nil:
		fault = "failed (" + err.Error() + ")"
	case !policy.SameJSON(out.Bytes(), []byte(hook.Answer(hook.PermissionRequest, message))):
		fault = "did not answer with a denial"
	default:
		return nil
	}
	return diag.Errorf("the hook %s %s", program, fault).Hintf(InstallHint)
}
