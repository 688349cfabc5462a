package fleet

import (
	"context"

	"fleet/internal/action"
	"fleet/internal/action/push"
	"fleet/internal/action/server"
	"fleet/internal/diag"
	"fleet/internal/policy"
	"fleet/internal/system/git"
	"fleet/internal/system/realpath"
)

// preparePush finds the launch folder's repository, and fails if every call of a push action would.
func (h *actionHost) preparePush(ctx context.Context, offered policy.Action) error {
	r := h.run
	h.checkout = realpath.Of(r.Dir)
	if r.Policy.Confine != nil {
		// A repository that the sandbox keeps from the role is kept from its pushes too.
		h.repository = r.workspace.Repository
	} else if found := git.Locate(ctx, h.checkout); found.Confirmed {
		h.repository = found
	}
	if err := h.pusher(offered).RequireUsable(); err != nil {
		return diag.Errorf("the action %s cannot run, so %s was not started: %w", offered.Name, r.Role.Name, err).
			Hintf("keep git, ssh's configuration and a local remote where the role cannot write")
	}
	return nil
}

func (h *actionHost) pusher(offered policy.Action) *push.Pusher {
	r := h.run
	return &push.Pusher{
		Action:     *offered.Push,
		Checkout:   h.checkout,
		Repository: h.repository,
		Host:       h.commands,
		Home:       r.User.Home,
		Store:      r.fleet.State().RemotesFolder(r.Role.Name),
	}
}

// push carries out one call of a push action.
func (h *actionHost) push(ctx context.Context, wanted policy.Action, params map[string]string) (action.Result, error) {
	branch, isGiven := params[server.BranchParam]
	if !isGiven || len(params) > 1 {
		return action.Result{}, action.Refusef("a push takes the one parameter %s", server.BranchParam)
	}
	ctx, cancel := context.WithTimeout(ctx, wanted.Timeout)
	defer cancel()
	searched, err := h.run.secretsToSearchFor(ctx)
	if err != nil {
		return action.Result{}, err
	}
	pusher := h.pusher(wanted)
	pusher.Host.Secrets = searched
	return pusher.Push(ctx, branch)
}
