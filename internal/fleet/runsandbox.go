package fleet

import (
	"context"
	"slices"

	"fleet/internal/claude"
	"fleet/internal/confine"
	"fleet/internal/diag"
	"fleet/internal/jsonedit"
	"fleet/internal/system/git"
	"fleet/internal/system/realpath"
)

// confine gives a confined role its whole sandbox, which no local file can then undo.
func (r *Run) confine(ctx context.Context) error {
	if r.Policy.Confine == nil {
		return nil
	}
	if missing := confine.MissingPrograms(); len(missing) > 0 {
		const message = "%s is confined and this host lacks %s, so it was not started"
		return diag.Errorf(message, r.Role.Name, diag.Names(missing)).Hintf(confine.InstallHint)
	}
	if confine.HasWildcard(r.Dir) {
		return diag.Errorf("the sandbox would take %s for a pattern, so %s was not started", r.Dir, r.Role.Name).
			Hintf("use a path with no *, ? or brackets")
	}
	workspace := claude.SandboxLaunch(r.Dir, r.User)
	workspace.Private = append(workspace.Private, claude.ManifestHistory(r.site.Manifest, r.Dir)...)
	workspace.Skills = r.SkillsFolder()
	workspace.Limits = r.UserLimits
	if workspace.OpensHome() {
		const message = "in %s the commands of %s could read and write the whole home, so it was not started"
		return diag.Errorf(message, r.Dir, r.Role.Name).Hintf(confine.OpensHomeHint)
	}
	workspace, err := r.openRepository(ctx, workspace)
	if err != nil {
		return err
	}
	r.workspace = workspace
	block, err := r.buildSandbox(ctx, *r.site, workspace)
	if err != nil {
		return err
	}
	if err := r.openToolchains(&block, workspace); err != nil {
		return err
	}
	r.EditDenies = block.Filesystem.EditDenies(r.site.Dir)
	block.Keep(r.UserLimits, workspace)
	block.HideLinkTargets(r.Policy, workspace)
	r.Sandbox = jsonedit.Encode(block)
	return nil
}

// buildSandbox returns the sandbox of a confined role, fitted to the caller's variables and git configuration. Hooks,
// servers and Claude Code itself stay outside it, and keep the variables.
func (r *Run) buildSandbox(ctx context.Context, site confine.Site, workspace confine.Workspace) (confine.Block, error) {
	user, err := git.User{Home: r.User.Home}.Config(ctx, r.Dir)
	if err != nil {
		problem := diag.Errorf("cannot read git's configuration, so %s was not started: %w", r.Role.Name, err)
		return confine.Block{}, problem.Hintf("mend it, until git config --list works in %s", r.Dir)
	}
	caller := r.callersEnvironment()
	secrets, err := r.secretPaths(caller, workspace, user.Files)
	if err != nil {
		return confine.Block{}, err
	}
	workspace.Private = append(workspace.Private, secrets...)
	r.workspace.Private = workspace.Private

	protections, err := git.User{Home: r.User.Home}.Protections(ctx, r.Dir)
	if err == nil {
		workspace = workspace.ShowGitProtections(r.Policy, site, protections)
		user.Ignores, err = workspace.KeepGitProtections(r.Policy, site, user, protections)
	}
	if err != nil {
		return confine.Block{}, diag.Errorf("%w, so %s was not started", err, r.Role.Name).Hintf("%s", diag.HintOf(err))
	}

	workspace.OnBranches, err = workspace.Repository.OnBranches(ctx, workspace.MissingDeniedWrites(r.Policy))
	if err != nil {
		r.Warnings.Add(diag.Pos{}, "a switch of branch in %s may stop halfway at a denied path: %w", r.Dir, err).
			Hintf("see that git branch --all works there")
	}
	gitFiles := site.GitFiles(r.Policy, workspace, user, secrets, &git.Roots{})
	site, err = r.fleet.State().WriteGitFilesOfRun(r.Role.Name, site, gitFiles)
	if err != nil {
		return confine.Block{}, diag.Errorf("cannot write git's files, so %s was not started: %w", r.Role.Name, err).
			Hintf(logFolderHint)
	}
	own, withheld := site.GitEnv(r.Policy, user.FromEnvironment)
	if withheld > 0 {
		r.Warnings.Add(diag.Pos{}, "left out %s from GIT_CONFIG_*, since confined commands get no credentials",
			diag.Count(withheld, "git setting")).
			Hintf("if the role needs the credential, put it in a variable that confine.env names")
	}
	// A bash that takes itself for the first shell of a remote login reads ~/.bashrc, and 2.1.282 hands what that
	// exports to commands.
	own["SHLVL"] = "1"
	r.Env = own
	for name := range own {
		delete(caller, name)
	}

	block := confine.Build(r.Policy, site, workspace)
	block.Credentials.Hide(caller.Withheld(r.Policy))
	return block, nil
}

// secretPaths returns the files to hide from commands: those that the caller's variables name, and git's own.
func (r *Run) secretPaths(
	caller confine.Environment, workspace confine.Workspace, gitConfigFiles []string,
) ([]string, error) {
	secrets := caller.SecretPaths(r.Policy, workspace)
	home := realpath.Of(workspace.Home)
	for _, file := range gitConfigFiles {
		// Those in the home are hidden with it.
		if path := realpath.Of(workspace.Path(file)); !realpath.Within(home, path) {
			secrets = append(secrets, path)
		}
	}
	if i := slices.IndexFunc(secrets, confine.HasWildcard); i >= 0 {
		return nil, diag.Errorf("the sandbox cannot hide %s, so %s was not started", secrets[i], r.Role.Name).
			Hintf("move it to a path with no *, ? or brackets")
	}
	return secrets, nil
}
