package fleet

import (
	"context"
	"encoding/json"
	"os"
	"slices"

	"fleet/internal/confine"
	"fleet/internal/diag"
	"fleet/internal/system/git"
	"fleet/internal/system/realpath"
)

// buildSandbox returns the sandbox of a confined role, fitted to the caller's variables and git configuration. Hooks,
// servers and Claude Code itself stay outside it, and keep the variables.
func (l *Launch) buildSandbox(ctx context.Context, site confine.Site, launch confine.Workspace) (confine.Block, error) {
	user, err := git.User{Home: l.User.Home}.Config(ctx, l.Dir)
	if err != nil {
		problem := diag.Errorf("cannot read git's configuration, so %s was not started: %w", l.Role.Name, err)
		return confine.Block{}, problem.Hintf("mend it, until git config --list works in %s", l.Dir)
	}
	caller := l.callersEnvironment()
	secrets := caller.SecretPaths(l.Policy, launch)
	for _, file := range user.Files {
		// Those in the home are hidden with it.
		if path := realpath.Of(launch.Path(file)); !realpath.Within(realpath.Of(launch.Home), path) {
			secrets = append(secrets, path)
		}
	}
	if i := slices.IndexFunc(secrets, confine.HasWildcard); i >= 0 {
		problem := diag.Errorf("the sandbox cannot hide %s, so %s was not started", secrets[i], l.Role.Name)
		return confine.Block{}, problem.Hintf("move it to a path with no *, ? or brackets")
	}
	launch.Private = append(launch.Private, secrets...)

	protections, err := git.User{Home: l.User.Home}.Protections(ctx, l.Dir)
	if err == nil {
		launch = launch.ShowGitProtections(l.Policy, site, protections)
		user.Ignores, err = launch.KeepGitProtections(l.Policy, site, user, protections)
	}
	if err != nil {
		return confine.Block{}, diag.Errorf("%w, so %s was not started", err, l.Role.Name).Hintf("%s", diag.HintOf(err))
	}

	site, err = l.state.WriteGitFilesOfRun(l.Role.Name, site, site.GitFiles(l.Policy, launch, user, secrets))
	if err != nil {
		return confine.Block{}, diag.Errorf("cannot write git's files, so %s was not started: %w", l.Role.Name, err).
			Hintf("free some room, or run fleet sync, which gives the role's user a log folder")
	}
	own, withheld := site.GitEnv(l.Policy, user.FromEnvironment)
	if withheld > 0 {
		l.Warnings.Add(diag.Pos{}, "left out %s from GIT_CONFIG_*, since confined commands get no credentials",
			diag.Count(withheld, "git setting")).
			Hintf("if the role needs the credential, put it in a variable that confine.env names")
	}
	// A bash that takes itself for the first shell of a remote login reads ~/.bashrc, and 2.1.282 hands what that
	// exports to commands.
	own["SHLVL"] = "1"
	l.Env = own
	for name := range own {
		delete(caller, name)
	}

	block := confine.Build(l.Policy, site, launch)
	block.Credentials.Hide(caller.Withheld(l.Policy))
	return block, nil
}

// callersEnvironment returns fleet's own variables, and those that Claude Code adds from the user's state file.
func (l *Launch) callersEnvironment() confine.Environment {
	env := confine.ParseEnvironment(os.Environ())
	var fromState map[string]json.RawMessage
	_ = json.Unmarshal(l.userState.Env, &fromState) // Claude Code takes no variables from anything but an object.
	for name, raw := range fromState {
		var value string
		_ = json.Unmarshal(raw, &value) // A number or a boolean names no file.
		env[name] = value
	}
	return env
}

// inherited returns the variables that Claude Code gets from fleet's own. The sandbox cannot hide one with an unusual
// name, such as an exported shell function, so a confined role is started without those.
func (l *Launch) inherited() []string {
	if l.Policy.Confine == nil {
		return os.Environ()
	}
	var entries []string
	for name, value := range confine.ParseEnvironment(os.Environ()) {
		if confine.IsVariableName(name) {
			entries = append(entries, name+"="+value)
		}
	}
	return entries
}
