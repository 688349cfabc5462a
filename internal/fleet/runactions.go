package fleet

import (
	"context"
	"os"

	"fleet/internal/action"
	"fleet/internal/action/server"
	"fleet/internal/claude"
	"fleet/internal/diag"
	"fleet/internal/policy"
	"fleet/internal/state/runs"
	"fleet/internal/system/realpath"
)

// chooseActions settles which actions the run serves: those of the last sync that its policy allows.
// It refuses a run in which one of them could never work.
func (r *Run) chooseActions(ctx context.Context) error {
	vars, err := r.actionVars()
	if err != nil {
		return err
	}
	offered := r.Policy.AllowedActions(r.extras.Run.Actions)
	if len(offered) == 0 {
		return nil
	}
	commands := action.Host{Environ: os.Environ(), CanWrite: r.writeTest(), Secrets: r.secrets}
	r.actions = &actionHost{run: r, offered: offered, vars: vars, commands: commands}
	r.actions.failures.byName = map[string]actionFailure{}
	for _, each := range offered {
		if err := r.actions.requireUsable(ctx, each); err != nil {
			return err
		}
	}
	if r.relay != nil {
		r.relay.HasActions = true
	}
	if err := r.RequireOwnActionServer(); err != nil {
		return err
	}
	return r.chooseBridge()
}

// writeTest returns a function that reports whether the agent can change a path.
func (r *Run) writeTest() func(path string) bool {
	workspace := r.workspace
	if r.Policy.Confine == nil {
		workspace = claude.SandboxLaunch(r.Dir, r.User)
	}
	return action.Writable(r.Policy, workspace, r.User.Owner, os.Environ())
}

// chooseBridge gives the launch the command by which Claude Code reaches the actions.
func (r *Run) chooseBridge() (err error) {
	id := r.idForCommand()
	keyFile := runs.Of(r.fleet.State(), r.Role.Name).KeyFile(id)
	if r.ActionBridge, err = server.BridgeCommand(server.Address(id), keyFile); err != nil {
		return err
	}
	if program := realpath.Of(r.ActionBridge[0]); r.actions.commands.CanWrite(program) {
		const message = "%s could replace %s, which serves its actions outside the sandbox, so it was not started"
		return diag.Errorf(message, r.Role.Name, program).Hintf("install fleet where the role cannot write")
	}
	return nil
}

// serveActions opens the run's socket before Claude Code starts, and serves it for as long as the run lives.
func (r *Run) serveActions(context.Context) error {
	if r.actions == nil || r.options.DryRun {
		return nil
	}
	listener, err := r.listenForBridge()
	if err != nil {
		r.live.Abandon()
		return diag.Errorf("cannot serve the actions of %s, so it was not started: %w", r.Role.Name, err)
	}
	r.actions.commands.Scratch = r.live.ActionsFolder()
	r.watchers = append(r.watchers, func(ctx context.Context) (runs.Ending, bool) {
		tools := server.New(r.actions, r.actions.offered)
		go listener.Accept(tools, r.child.Includes)
		<-ctx.Done()
		listener.Close()
		tools.Close()
		if !listener.WasUsed() {
			r.warnOfUnreachedActions()
		}
		for _, warning := range r.actions.failures.warnings(r.id) {
			r.options.Warn(warning)
		}
		return runs.Ending{}, false
	})
	return nil
}

func (r *Run) listenForBridge() (*server.Listener, error) {
	if err := r.chooseBridge(); err != nil {
		return nil, err
	}
	return r.listen(server.Address(r.id))
}

// warnOfUnreachedActions explains why an agent that had a conversation had no actions.
func (r *Run) warnOfUnreachedActions() {
	if len(runs.Of(r.fleet.State(), r.Role.Name).Transcripts(r.id)) == 0 {
		return
	}
	r.options.Warn(diag.Errorf("Claude Code never connected to the actions of %s, so the agent had none", r.Role.Name).
		Hintf("see that allowedMcpServers, deniedMcpServers and the managed settings admit the server %s",
			policy.ActionServer))
}
