package check

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"sync"

	"fleet/internal/action"
	"fleet/internal/diag"
	"fleet/internal/policy"
)

// checkActionPrograms finds the command actions for whose sake fleet run would refuse the role in its own folder.
func checkActionPrograms(rc *roleChecker) {
	if len(rc.role.Actions) == 0 {
		return
	}
	host := action.Host{Environ: os.Environ()}
	host.CanWrite = action.Writable(rc.role.Policy, workspaceOf(rc), rc.user.Owner, host.Environ)
	unrunnable := sync.OnceValue(func() map[string][]policy.Action { return unrunnableActions(rc.manifest.Actions()) })
	for _, allowed := range rc.role.Actions {
		if allowed.Command == nil {
			continue
		}
		_, err := host.FindProgram(*allowed.Command)
		switch {
		case errors.Is(err, action.ErrWritable):
			const message = "the agent could change what the action %s runs outside the sandbox: %v"
			rc.report(cause(ActionWritable, positionOf(rc, allowed), message, allowed.Name, err).
				hint("move it to a folder that the role cannot write; until then fleet run refuses the role"))
		case err != nil:
			rc.report(missingProgram(rc, unrunnable()[err.Error()], allowed, err).
				hint("install the program on this host, or correct the command; until then fleet run refuses the role"))
		}
	}
}

// missingProgram is the same cause for all the actions that fail with err, so that one program makes one finding.
func missingProgram(rc *roleChecker, actions []policy.Action, failed policy.Action, err error) Cause {
	if policy.FindAction(actions, failed.Name) == nil {
		actions = []policy.Action{failed}
	}
	if len(actions) == 1 {
		return cause(ActionMissing, positionOf(rc, failed), "the action %s cannot run: %v", failed.Name, err)
	}
	names := policy.ActionNames(actions)
	first := slices.MinFunc(actions, func(a, b policy.Action) int { return a.Pos.Line - b.Pos.Line })
	return cause(ActionMissing, first.Pos, "the actions %s cannot run: %v", diag.Names(names), err)
}

// unrunnableActions returns the command actions that cannot run on this host, by the text of their error.
func unrunnableActions(actions []policy.Action) map[string][]policy.Action {
	host := action.Host{Environ: os.Environ()}
	byError := map[string][]policy.Action{}
	for _, declared := range actions {
		if declared.Command == nil {
			continue
		}
		if _, err := host.FindProgram(*declared.Command); err != nil {
			byError[err.Error()] = append(byError[err.Error()], declared)
		}
	}
	return byError
}

// positionOf returns an action's place in the manifest, or the role's if the action is known only from the last sync.
func positionOf(rc *roleChecker, allowed policy.Action) diag.Pos {
	return cmp.Or(allowed.Pos, rc.role.Pos)
}
