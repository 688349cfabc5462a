package confine_test

import (
	"slices"
	"testing"

	"fleet/internal/confine"
	"fleet/internal/policy"
	"fleet/internal/rule"
	"fleet/internal/system/git"
	"fleet/internal/system/realpath"
	"fleet/internal/verify/probe/probetest"
)

// inClone returns the workspace of a launch at the top of a clone in home.
func inClone(home string) confine.Workspace {
	top := home + "/shop"
	repo := git.Repository{Top: top, GitDir: top + "/.git", CommonDir: top + "/.git"}
	return confine.Workspace{Dir: top, Home: home, Repository: repo}
}

func TestAReopenedPartOfAHiddenFolderIsNeitherHiddenNorIgnored(t *testing.T) {
	t.Parallel()
	p := confinedWith(policy.ConfineRead, "data/open")
	p.Deny = rule.ParseAll("Read(/data/**)")
	hidden := inClone("/home/u").HiddenInRepository(p)
	if !hidden.Has("/home/u/shop/data/a") || hidden.Has("/home/u/shop/data/open/a") || hidden.Has("/home/u/shop/a") {
		t.Error("the wrong files count as hidden")
	}
	if !slices.Equal(hidden.Candidates(), []string{"/data/**"}) || len(hidden.Ignores()) > 0 {
		t.Errorf("git gets the candidates %q and the ignores %q", hidden.Candidates(), hidden.Ignores())
	}
}

func TestGitCannotReplaceWhatTheRoleOrTheUserCloses(t *testing.T) {
	t.Parallel()
	launch := inClone("/home/u")
	launch.Limits.AddDenies(rule.ParseAll("Edit(package.json)", "Read(*.pem)", "Read(/vault/**)"), launch)
	isClosed := launch.ClosedToGit(confinedDenying("Edit(/dist/**)", "Read(.env)"), siteOf("/fleet/roles/a"))
	for name, want := range map[string]bool{
		"dist/a":           true,
		"app/.env":         true,
		"package.json":     true,
		"app/a.pem":        true,
		"vault/a":          true,
		".vscode/a":        true,
		"app/package.json": false,
		"app/dist/a":       false,
		"README":           false,
	} {
		if got := isClosed(launch.Dir + "/" + name); got != want {
			t.Errorf("%s is closed: %v, want %v", name, got, want)
		}
	}
}

func TestOnlyLinkTargetsInsideTheWorkingTreeAreAddedToTheSandbox(t *testing.T) {
	t.Parallel()
	home := realpath.Of(t.TempDir())
	probetest.Shell(t, home, `mkdir -p shop/keys outside && ln -s shop link && cd shop
		touch values && ln -s values .env && ln -s . self && ln -s ../outside away`)
	var block confine.Block
	denies := confinedDenying("Read(.env)", "Read(~/link/keys/**)", "Read(/self/**)", "Read(/away/**)")
	block.HideLinkTargets(denies, inClone(home))
	if want := []string{home + "/shop/values", home + "/shop/keys"}; !slices.Equal(block.Filesystem.DenyRead, want) {
		t.Errorf("the sandbox hides %q, want %q", block.Filesystem.DenyRead, want)
	}
}
