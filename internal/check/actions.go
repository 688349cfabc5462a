package check

import (
	"errors"
	"os"

	"fleet/internal/action"
)

// checkActionPrograms finds the command actions for whose sake fleet run would refuse the role in its own folder.
func checkActionPrograms(rc *roleChecker) {
	if len(rc.role.Actions) == 0 {
		return
	}
	host := action.Host{Environ: os.Environ()}
	host.CanWrite = action.Writable(rc.role.Policy, workspaceOf(rc), rc.user.Owner, host.Environ)
	for _, allowed := range rc.role.Actions {
		if allowed.Command == nil {
			continue
		}
		_, err := host.FindProgram(*allowed.Command)
		switch {
		case errors.Is(err, action.ErrWritable):
			const message = "the agent could change what the action %s runs outside the sandbox: %v"
			rc.report(cause(ActionWritable, rc.role.Pos, message, allowed.Name, err).
				hint("move it to a folder that the role cannot write; until then fleet run refuses the role"))
		case err != nil:
			rc.report(cause(ActionMissing, rc.role.Pos, "the action %s cannot run: %v", allowed.Name, err).
				hint("install the program on this host, or correct the command; until then fleet run refuses the role"))
		}
	}
}
