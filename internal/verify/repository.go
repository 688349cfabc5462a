package verify

import (
	"context"

	"fleet/internal/claude"
	"fleet/internal/diag"
	"fleet/internal/system/git"
	"fleet/internal/system/unixuser"
)

// checkRepository finds, as fleet run does, why git would not work for confined commands in the launch folder.
func checkRepository(ctx context.Context, t *target) []Check {
	const name = "git"
	site := t.Site(t.role)
	workspace := claude.SandboxLaunch(t.dir, t.user)
	workspace.Private = append(workspace.Private, claude.ManifestHistory(site.Manifest, t.dir)...)
	repo := git.Locate(ctx, t.dir)
	if err := workspace.RequireOwnRepository(t.role.Policy, repo); err != nil {
		return []Check{failed(name, "%v", err).hint("%s", diag.HintOf(err))}
	}
	// A role's own folder need not be a place for git, even if it lies in a repository.
	if workspace.Checkout == "" || !t.elsewhere() {
		return nil
	}
	if _, err := workspace.OpenRepository(t.role.Policy, site, repo); err != nil {
		return []Check{failed(name, "git will not work here: %v", err).hint("%s", diag.HintOf(err))}
	}
	user := git.User{Home: t.user.Home, Credential: unixuser.Credential(t.as)}
	if err := user.CheckWorkingTree(ctx, t.dir); err != nil {
		check := failed(name, "git will not work here: %v", err)
		return []Check{check.hint("mend it, until git status works in %s for the role's user", t.dir)}
	}
	return []Check{passed(name, "the sandbox opens the repository, except for its configuration and hooks")}
}
