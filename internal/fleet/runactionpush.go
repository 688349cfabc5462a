package fleet

import (
	"context"
	"path/filepath"

	"fleet/internal/action"
	"fleet/internal/action/push"
	"fleet/internal/action/server"
	"fleet/internal/policy"
	"fleet/internal/system/realpath"
)

// remotesFolder, in a role's log folder, holds fleet's copies of the remotes that the role pushes to.
const remotesFolder = "remotes"

// gitCommand stands for the program that a push runs.
var gitCommand = policy.CommandAction{Args: []string{"git"}}

// push carries out one call of a push action.
func (h *actionHost) push(ctx context.Context, wanted policy.Action, params map[string]string) (action.Result, error) {
	branch, isGiven := params[server.BranchParam]
	if !isGiven || len(params) > 1 {
		return action.Result{}, action.Refusef("a push takes the one parameter %s", server.BranchParam)
	}
	r := h.run
	pusher := push.Pusher{
		Action:     *wanted.Push,
		Checkout:   realpath.Of(r.Dir),
		Repository: r.workspace.Repository,
		Host:       h.commands,
		Home:       r.User.Home,
		Store:      filepath.Join(r.fleet.State().Logs(), r.Role.Name, remotesFolder),
	}
	ctx, cancel := context.WithTimeout(ctx, wanted.Timeout)
	defer cancel()
	return pusher.Push(ctx, branch)
}
