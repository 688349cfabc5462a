package fleet

import (
	"context"
	"errors"
	"fmt"

	"fleet/internal/action"
	"fleet/internal/action/server"
	"fleet/internal/diag"
	"fleet/internal/hook"
	"fleet/internal/policy"
	"fleet/internal/system/git"
)

// actionHost carries out the calls of one run's actions, and keeps their record. It is the run's [server.Host].
type actionHost struct {
	run      *Run
	offered  []policy.Action
	vars     map[string]string
	commands action.Host
	// checkout and repository say what a push reads. They are found before the agent can put a link in the way.
	checkout   string
	repository git.Repository
	failures   actionFailures
}

// requireUsable fails if every call of the action would.
func (h *actionHost) requireUsable(ctx context.Context, offered policy.Action) error {
	if offered.Push != nil {
		return h.preparePush(ctx, offered)
	}
	command := *offered.Command
	role := h.run.Role.Name
	for _, name := range offered.Vars() {
		if h.vars[name] == "" {
			const message = "the action %s needs the variable %s, which is empty, so %s was not started"
			return diag.Errorf(message, offered.Name, name, role).Hintf("give it a value with --var %s=VALUE", name)
		}
	}
	const message = "the action %s cannot run, so %s was not started: %w"
	if err := action.CheckVars(command, h.vars); err != nil {
		return diag.Errorf(message, offered.Name, role, err).Hintf("give --var another value")
	}
	if _, err := h.commands.FindProgram(command); err != nil {
		return diag.Errorf(message, offered.Name, role, err).
			Hintf("install the action's program and files where the role cannot write")
	}
	return nil
}

// Begin adds a call to the run's record.
func (h *actionHost) Begin(call server.Call) (end func(ok bool), err error) {
	return h.run.live.BeginAction(h.commands.Secrets.Mask(call.Name))
}

// Perform runs an action.
func (h *actionHost) Perform(
	ctx context.Context, wanted policy.Action, params map[string]string,
) (action.Result, error) {
	result, err := h.perform(ctx, wanted, params)
	if err == nil {
		h.failures.noteResult(wanted.Name, result)
	}
	return result, err
}

func (h *actionHost) perform(
	ctx context.Context, wanted policy.Action, params map[string]string,
) (action.Result, error) {
	if wanted.Push != nil {
		return h.push(ctx, wanted, params)
	}
	command, err := action.PrepareCommand(*wanted.Command, params, h.vars)
	if err != nil {
		return action.Result{}, err
	}
	return command.Run(ctx, h.commands, wanted.Timeout), nil
}

// Current returns an action with the limits of the latest sync, if the role still has it. It also closes the gap
// between a stop or a sync, and the end of the run that it brings about.
func (h *actionHost) Current(offered policy.Action) (policy.Action, error) {
	r := h.run
	if ending, isRequested := r.endRequested(); isRequested {
		return policy.Action{}, fmt.Errorf("the run is ending (%s)", ending.Outcome)
	}
	stopped, err := r.fleet.State().Stopped()
	if err != nil {
		return policy.Action{}, fmt.Errorf("cannot tell whether the role is stopped: %w", err)
	}
	if stopped[r.Role.Name] {
		return policy.Action{}, errors.New("the role is stopped")
	}
	synced, err := r.syncedExtras()
	if err != nil {
		return policy.Action{}, err
	}
	current := policy.FindAction(synced.Run.Actions, offered.Name)
	if current == nil || synced.ActionGrant(*current) != r.extras.ActionGrant(offered) {
		return policy.Action{}, fmt.Errorf("a sync has changed the action %s, or taken it from the role", offered.Name)
	}
	return *current, nil
}

// Refused logs a call that did not run.
func (h *actionHost) Refused(call server.Call, reason string) {
	r := h.run
	mask := h.commands.Secrets.Mask
	if policy.FindAction(h.offered, call.Name) != nil {
		h.failures.noteRefusal(call.Name, mask(reason))
	}
	record := hook.Record{
		Tool:  mask(policy.ActionTool(call.Name)),
		Input: mask(reason),
		ID:    call.ID,
		Run:   r.id,
		Cwd:   r.Dir,
	}
	if err := hook.LogAction(r.fleet.State().LogFile(r.Role.Name), r.Role.Name, record); err != nil {
		r.options.Warn(diag.Errorf("cannot log a refused call of %s: %w", record.Tool, err))
	}
}
