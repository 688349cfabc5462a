package git_test

import (
	"path/filepath"
	"testing"

	"fleet/internal/system/git"
	"fleet/internal/verify/probe/probetest"
)

func TestTheLastRunLeavesARepositoryAsItWasFound(t *testing.T) {
	t.Parallel()
	top := probetest.Dir(t)
	probetest.Shell(t, top, `git init -q seed && git -C seed commit -q --allow-empty -m first
		git clone -q --bare seed .bare && echo 'gitdir: .bare' >.git
		git worktree add -q one && git worktree add -q two
		touch .bare/worktrees/two/config.worktree
		find .bare | sort >before`)
	pin := func(worktree string) git.Pins {
		pins, err := git.Locate(t.Context(), filepath.Join(top, worktree)).PinControlFiles()
		if err != nil {
			t.Fatal(err)
		}
		return pins
	}
	first := pin("one")
	second := pin("two")
	first.Release()
	probetest.Shell(t, top, "ls .bare/commondir .bare/config.worktree")
	second.Release()
	probetest.Shell(t, top, `find .bare | sort | diff before -
		test "$(git rev-parse --is-bare-repository)" = true`)
}
