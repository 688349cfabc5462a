package fleet

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"fleet/internal/check"
	"fleet/internal/claude"
	"fleet/internal/confine"
	"fleet/internal/diag"
	"fleet/internal/hook/hookcmd"
	"fleet/internal/policy"
)

// openToolchains adds the role's toolchains to its sandbox, and warns of the programs that stay hidden.
func (r *Run) openToolchains(block *confine.Block, workspace confine.Workspace) error {
	tools := block.OpenToolchains(r.Policy, *r.site, workspace, r.callersEnvironment())
	if !r.Role.Accepts(string(check.ToolchainHidden)) {
		for _, hidden := range tools.Hidden {
			r.Warnings.Add(diag.Pos{}, "%s", hidden.Message()).Hintf("%s", hidden.Hint())
		}
	}
	if tools.Cache == "" {
		return nil
	}
	r.cache = tools.Cache
	if err := r.exportToCommands(tools.Env, workspace); err != nil {
		return diag.Errorf("cannot set the variables of the toolchains, so %s was not started: %w", r.Role.Name, err).
			Hintf("mend that path, or run fleet sync, which gives the role's user a log folder")
	}
	return nil
}

// exportToCommands gives variables to commands, and not to hooks or servers. Claude Code takes one file for that, so
// the text of any that the role has already is carried over.
func (r *Run) exportToCommands(env map[string]string, workspace confine.Workspace) error {
	text := ""
	for _, name := range slices.Sorted(maps.Keys(env)) {
		text += "export " + name + "=" + hookcmd.Quote(env[name]) + "\n"
	}
	network := r.site.NetworkEnv(r.Policy)
	own := confine.Environment{}.With(r.Policy)
	if earlier := cmp.Or(network[confine.EnvFileVar], own[confine.EnvFileVar]); earlier != "" {
		data, err := claude.ReadSmallFile(workspace.Path(earlier))
		if err != nil {
			return err
		}
		text += string(data)
	}
	path, err := r.fleet.State().WriteEnvFileOfRun(r.Role.Name, text)
	r.Env[confine.EnvFileVar] = path
	return err
}

// makeWritableFolders makes the role's cache, and what is missing under confine.write. The sandbox skips a missing
// path, and in the home a write to it would then seem to work and be lost.
func (r *Run) makeWritableFolders(context.Context) error {
	if r.options.DryRun {
		return nil
	}
	workspace := r.bareWorkspace()
	for _, entry := range r.Policy.Confine.List(policy.ConfineWrite) {
		if err := r.makeFolder(workspace.Path(entry)); err != nil {
			r.Warnings.Add(diag.Pos{}, "commands cannot keep anything in %s, which is missing: %w", entry, err).
				Hintf("make the folder for the role's user, or take it out of confine.write")
		}
	}
	if r.cache == "" {
		return nil
	}
	if err := os.MkdirAll(r.cache, 0o700); err != nil {
		return diag.Errorf("cannot make the cache of %s, so it was not started: %w", r.Role.Name, err).
			Hintf("let the role's user write %s", filepath.Dir(r.cache))
	}
	return nil
}

// makeFolder makes a folder unless the path exists. In the launch folder it follows no symlink that leads out, since
// a command may have put it there.
func (r *Run) makeFolder(path string) error {
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	relative, err := filepath.Rel(r.Dir, path)
	if err != nil || !filepath.IsLocal(relative) {
		return os.MkdirAll(path, 0o700)
	}
	root, err := os.OpenRoot(r.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return root.MkdirAll(relative, 0o700)
}
