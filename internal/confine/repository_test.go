package confine_test

import (
	"slices"
	"testing"

	"fleet/internal/confine"
	"fleet/internal/policy"
	"fleet/internal/system/git"
)

func TestARepositoryThatHoldsTheManifestOrIsHiddenStaysClosed(t *testing.T) {
	t.Parallel()
	top := scratch(t, "repo/.git/HEAD", "repo/.git/objects/keep", "repo/.git/refs/keep", "repo/app/code")
	workspace := confine.Workspace{Dir: top + "/repo/app", Checkout: top + "/repo", Home: top + "/home"}
	repo := git.Locate(t.Context(), workspace.Dir)
	for _, row := range []struct {
		policy   policy.Policy
		manifest string
		wantOpen bool
	}{
		{policy: confinedPolicy, manifest: "/fleet/manifest.yaml", wantOpen: true},
		{policy: confinedPolicy, manifest: top + "/repo/fleet/manifest.yaml"},
		{policy: confinedWith(policy.ConfineHide, "../.git"), manifest: "/fleet/manifest.yaml"},
	} {
		site := siteOf(workspace.Dir)
		site.Manifest = row.manifest
		opened, err := workspace.OpenRepository(row.policy, site, repo)
		isOpen := slices.Contains(confine.Build(row.policy, site, opened).Filesystem.AllowWrite, repo.GitDir)
		if isOpen != row.wantOpen || (err == nil) != row.wantOpen {
			t.Errorf("%s under %+v: open is %t, with %v", row.manifest, row.policy.Confine, isOpen, err)
		}
	}
}

func TestOnlyTheManifestVouchesForAnUnconfirmedRepository(t *testing.T) {
	t.Parallel()
	workspace := confine.Workspace{Dir: "/work", Checkout: "/work", Home: "/home/u"}
	repo := git.Repository{Top: "/work", GitDir: "/data/work.git", CommonDir: "/data/work.git"}
	if workspace.RequireOwnRepository(confinedPolicy, repo) == nil {
		t.Error("the checkout's word was taken")
	}
	if err := workspace.RequireOwnRepository(confinedWith(policy.ConfineWrite, "/data/work.git"), repo); err != nil {
		t.Error(err)
	}
}

func TestAClonesSubmodulesStayGuardedWhateverTheirNames(t *testing.T) {
	t.Parallel()
	top := scratch(t, "clone/.git/HEAD", "clone/.git/objects/keep", "clone/.git/refs/keep",
		"clone/.git/modules/a[1]/config")
	workspace := confine.Workspace{Dir: top + "/clone", Checkout: top + "/clone", Home: "/home/u"}
	hidingTheParent := confinedWith(policy.ConfineHide, top)
	opened, err := workspace.OpenRepository(hidingTheParent, siteOf("/role"), git.Locate(t.Context(), workspace.Dir))
	if err != nil || !slices.Contains(opened.Guarded, top+"/clone/.git/modules") {
		t.Errorf("the guards are %q, with %v", opened.Guarded, err)
	}
}
