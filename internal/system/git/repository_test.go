package git_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"fleet/internal/system/git"
	"fleet/internal/verify/probe/probetest"
)

// realLayouts makes a repository with a worktree and two submodules, and a bare one with a worktree.
const realLayouts = `git init -q lib && git -C lib commit -q --allow-empty -m first
git clone -q lib repo && git -C repo worktree add -q ../task
git clone -q --bare lib bare.git && git -C bare.git worktree add -q ../of-bare
for name in one deep/two; do git -C repo -c protocol.file.allow=always submodule -q add "$PWD/lib" $name; done
mkdir repo/app`

func TestEachLayoutThatGitMakesIsConfirmed(t *testing.T) {
	t.Parallel()
	top := probetest.Dir(t)
	probetest.Shell(t, top, realLayouts+`
		git -C repo worktree add -q ../crlf && printf 'gitdir: ../repo/.git/worktrees/crlf\r\n' >crlf/.git
		git -C repo/one sparse-checkout set docs`)
	for dir, common := range map[string]string{
		"repo":          "repo/.git",
		"repo/app":      "repo/.git",
		"task":          "repo/.git",
		"crlf":          "repo/.git",
		"of-bare":       "bare.git",
		"repo/one":      "repo/.git/modules/one",
		"repo/deep/two": "repo/.git/modules/deep/two",
	} {
		// A second run finds what the first has pinned.
		for range 2 {
			repo := git.Locate(t.Context(), filepath.Join(top, dir))
			if !repo.Confirmed || repo.CommonDir != filepath.Join(top, common) {
				t.Fatalf("%s: got %+v", dir, repo)
			}
			pins, err := repo.PinControlFiles()
			defer pins.Release()
			if err != nil {
				t.Fatal(err)
			}
		}
	}
	probetest.Shell(t, top, `git -C repo/deep/two commit -q --allow-empty -m second
		git -C repo commit -qam submodules && git -C repo submodule -q update
		test "$(git -C repo/deep/two rev-parse --show-toplevel)" = "$PWD/repo/deep/two"
		git -C repo push -q ../bare.git HEAD:refs/heads/pushed && git -C bare.git worktree add -q ../later pushed
		test "$(git -C bare.git rev-parse --is-bare-repository)" = true`)
	guarded := git.Locate(t.Context(), top+"/repo").ControlFiles()
	if !slices.Contains(guarded, top+"/repo/.git/modules/deep/two/hooks") {
		t.Errorf("the control files are %q", guarded)
	}
}

func TestAFolderThatOnlyTheCheckoutNamesIsNotConfirmed(t *testing.T) {
	t.Parallel()
	top := probetest.Dir(t)
	probetest.Shell(t, top, realLayouts)
	const listsItself = `echo 'gitdir: own' >.git; mkdir own; echo ../.git >own/gitdir; `
	for dir, script := range map[string]string{
		"another-clone":    `echo "gitdir: $TOP/repo/.git" >.git`,
		"another-worktree": `cp $TOP/task/.git .`,
		"no-repository":    `echo "gitdir: $TOP" >.git`,
		"symlink":          `ln -s $TOP/repo/.git .git`,
		"linked-pointer":   `ln -s $TOP/task/.git .git`,
		"commondir":        `git init -q; echo $TOP/repo/.git >.git/commondir`,
		"own-entry":        listsItself + `echo $TOP/repo/.git >own/commondir`,
		"repo/sibling":     `echo 'gitdir: ../.git/modules/one' >.git`,
		"repo/outer":       `echo 'gitdir: ../.git' >.git`,

		"bare.git/worktrees/x": `echo 'gitdir: .' >.git; echo ../.. >commondir; echo .git >gitdir`,
	} {
		probetest.Shell(t, top, "TOP=$PWD; mkdir -p "+dir+"; cd "+dir+"; "+script)
		if repo := git.Locate(t.Context(), filepath.Join(top, dir)); repo.Confirmed {
			t.Errorf("%s: got %+v", dir, repo)
		}
	}
}

func TestAReadOnlyFileIsLeftBehindOnlyIfItDidNotFollowHead(t *testing.T) {
	t.Parallel()
	const stuckSwitch = "git switch -q notes; echo old >guarded; "
	for _, row := range []struct {
		script string
		want   string
	}{
		{script: "echo new >free; git commit -qam work"},
		{script: "git switch -q notes"},
		{script: "echo operator >guarded; git commit -qam work"},
		{script: stuckSwitch, want: "stale"},
		{script: stuckSwitch + "echo new >free; git commit -qm work free", want: "stale"},
		{script: stuckSwitch + "git commit -qam work", want: "reverted"},
		{script: stuckSwitch + "git commit -qa --amend --allow-empty -m work", want: "reverted"},
	} {
		top := probetest.Dir(t)
		probetest.Shell(t, top, `git init -q -b main; echo old | tee free >guarded; git add -A; git commit -qm first
			git switch -qc notes; echo notes >guarded; git commit -qam notes; git switch -q main`)
		mark, err := git.Locate(t.Context(), top).Mark(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		probetest.Shell(t, top, row.script)
		found, err := mark.LeftBehind(t.Context(), func(path string) bool { return path == top+"/guarded" })
		var got []string
		for _, file := range found {
			if file.Commit == "" {
				got = append(got, "stale")
			} else {
				got = append(got, "reverted")
			}
		}
		if err != nil || strings.Join(got, " ") != row.want {
			t.Errorf("%s: got %+v, %v", row.script, found, err)
		}
	}
}

func TestARepositoryWithoutCommitsCanBeMarked(t *testing.T) {
	t.Parallel()
	top := probetest.Dir(t)
	probetest.Shell(t, top, "git init -q")
	mark, err := git.Locate(t.Context(), top).Mark(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	probetest.Shell(t, top, "echo text >file; git add file; git commit -qm first")
	if found, err := mark.LeftBehind(t.Context(), func(string) bool { return true }); len(found) > 0 || err != nil {
		t.Errorf("got %+v, %v", found, err)
	}
}
