package fleet

import (
	"context"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fleet/internal/action/launcher"
	"fleet/internal/action/server"
	"fleet/internal/claude"
	"fleet/internal/confine"
	"fleet/internal/diag"
	"fleet/internal/jsonedit"
	"fleet/internal/plan"
	"fleet/internal/policy"
	"fleet/internal/settings"
	"fleet/internal/state/runs"
	"fleet/internal/system/realpath"
)

// chooseServers settles which servers start through fleet's launcher: those of the last sync that have a command,
// and that Claude Code would otherwise start from the role's file.
func (r *Run) chooseServers(context.Context) error {
	isStrict := func(option claude.Option) bool { return option.Name == "--strict-mcp-config" }
	if len(r.extras.Servers) == 0 || slices.ContainsFunc(r.Args.Options, isStrict) {
		return nil
	}
	synced, err := plan.SyncedServers(r.Role.Dir, r.extras)
	if err != nil {
		return diag.Errorf("%w, so %s was not started", err, r.Role.Name).Hintf("run fleet sync %s", r.Role.Name)
	}
	layers := r.reader.Layers(r.Role.Dir, r.User).In(claude.ProjectScope, claude.ManagedScope)
	for _, each := range synced {
		if len(each.Command) == 0 || layers.Approval(each.Name, claude.ProjectState{}) == claude.Rejected {
			continue
		}
		if err := r.requireSafeServer(each); err != nil {
			return err
		}
		r.servers = append(r.servers, each)
	}
	return nil
}

// requireSafeServer refuses a run in which the agent could take the place of a program that gets secrets.
func (r *Run) requireSafeServer(each policy.Server) error {
	self, err := os.Executable()
	if err != nil {
		return diag.Errorf("cannot find fleet's own program: %w", err).Hintf("start fleet by its path")
	}
	canWrite := r.writeTest()
	if (r.Policy.Confine != nil || len(each.Secrets) > 0) && canWrite(realpath.Of(self)) {
		const message = "%s could replace %s, which starts its servers outside the sandbox, so it was not started"
		return diag.Errorf(message, r.Role.Name, self).Hintf("install fleet where the role cannot write")
	}
	if len(each.Secrets) == 0 {
		return nil
	}
	for _, program := range confine.ProgramsOfArgs(each.Command[0], each.Command[1:]) {
		if !filepath.IsAbs(program) && !strings.HasPrefix(program, confine.Home) {
			const message = "the server %s has secrets and runs %s from the role's folder, so %s was not started"
			return diag.Errorf(message, each.Name, program, r.Role.Name).Hintf("name it by an absolute path")
		}
	}
	workspace := r.bareWorkspace()
	if program, exposed := workspace.ExposedProgram(each.Command, canWrite); exposed {
		const message = "the server %s has secrets and runs %s, which %s could replace, so it was not started"
		return diag.Errorf(message, each.Name, program, r.Role.Name).Hintf(confine.ExposedSecretHint)
	}
	return nil
}

// serverFlags put the launcher before each server. A server in such a flag replaces the one of that name in a file.
func (r *Run) serverFlags() ([]string, error) {
	var flags []string
	for _, each := range r.servers {
		self, err := os.Executable()
		if err != nil {
			return nil, err
		}
		launch := launcher.Server{Name: each.Name, Variables: slices.Sorted(maps.Keys(each.Env))}
		if len(each.Secrets) > 0 {
			id := r.idForCommand()
			launch.Address = secretsAddress(id)
			launch.KeyFile = runs.Of(r.fleet.State(), r.Role.Name).KeyFile(id)
		}
		each.Command = append([]string{self}, launch.Arguments(each.Command)...)
		config := struct {
			Servers map[string]json.RawMessage `json:"mcpServers"`
		}{Servers: map[string]json.RawMessage{each.Name: settings.ServerEntry(each)}}
		flags = append(flags, "--mcp-config="+string(jsonedit.Encode(config)))
	}
	return flags, nil
}

// secretsAddress returns where the launchers of the run with an ID fetch their secrets.
func secretsAddress(id string) string { return server.Address(id + "-secrets") }

// serveSecrets hands each server's launcher its secrets for as long as the run lives, since a server can be restarted.
func (r *Run) serveSecrets(context.Context) error {
	hasSecrets := func(each policy.Server) bool { return len(each.Secrets) > 0 }
	if r.options.DryRun || !slices.ContainsFunc(r.servers, hasSecrets) {
		return nil
	}
	if r.live == nil {
		return diag.Errorf("the servers of %s need secrets and its run cannot be recorded, so it was not started",
			r.Role.Name).Hintf("run fleet sync, which gives the role's user a log folder")
	}
	listener, err := r.listen(secretsAddress(r.id))
	if err != nil {
		r.live.Abandon()
		return diag.Errorf("cannot give the servers of %s their secrets, so it was not started: %w", r.Role.Name, err)
	}
	r.watchers = append(r.watchers, func(ctx context.Context) (runs.Ending, bool) {
		go listener.Accept(launcher.Secrets{Values: r.secrets, ByServer: r.extras.Run.ServerSecrets}, r.child.Includes)
		<-ctx.Done()
		listener.Close()
		return runs.Ending{}, false
	})
	return nil
}
