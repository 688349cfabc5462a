package e2e_test

import (
	"slices"
	"strings"
	"testing"

	"fleet/internal/verify/probe"
	"fleet/internal/verify/probe/probetest"
)

func bashCalls(commands ...string) []probe.ToolUse {
	var calls []probe.ToolUse
	for _, command := range commands {
		calls = append(calls, probe.Bash(command))
	}
	return calls
}

func TestSuggestedRulesLetNoOptionRunAProgramOrPublish(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newLockedSite(t, build, "deny:\n  - Bash(rm *)")
		work := bashCalls("git fetch origin", "mvn test -q", "docker build -t a .", "go test ./a", "npm test")
		s.refusedBy(work)
		s.fleet(0, "suggest", "docs", "--write")
		s.fleet(0, "sync")
		if found := s.fleet(0, "check").stdout; strings.Contains(found, "runs-anything") {
			t.Errorf("check reports the suggested rules:\n%s", found)
		}

		work = append(work, bashCalls("go test -run X ./b", "npm test --ignore-scripts")...)
		risky := bashCalls(
			"git fetch --upload-pack='rm x #' .", "git fetch . --upl=x", `git fetch --up"l"oad-pack=x .`,
			`git fetch --u\pload-pack=x .`, "git fetch --u{p,p}l=x .",
			"mvn test -q deploy", "docker build -t a . --push",
			"go test -exec 'rm x' ./a", "go test ./a --toolexec=x",
			"go test -e$'x'ec=x ./a", "go test -e{x,x}ec=x ./a", "go test -e${NONE}xec=x ./a",
			"npm test --script-shell=x", "npm test -script-shell x",
		)
		// On 2.1.282 a deny misses an option that quotes split, as the manual says.
		if build.Version != "2.1.282" {
			risky = append(risky, bashCalls("go test -e''xec=x ./a", `go test -e\xec=x ./a`)...)
		}
		refused := s.refusedBy(slices.Concat(work, risky))
		var want []string
		for _, call := range risky {
			want = append(want, callText(call))
		}
		s.wantSame("refused", refused, want)
	})
}

func TestCallsInAWorktreeCount(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newLockedSite(t, build, "allow: [EnterWorktree, Bash(touch *), Edit(/src/**), Bash(make never)]")
		probetest.Shell(t, s.dir+"/../..", "git init -q; git add manifest.yaml; git commit -qm start")
		launched := s.run("--worktree", "one")
		probetest.Try(t, launched, probe.Main, probe.Bash("touch a"))
		s.must(launched.Close())
		entered := s.run()
		enter := probe.ToolUse{Tool: "EnterWorktree", Input: map[string]string{"name": "two"}}
		probetest.Try(t, entered, probe.Main, enter)
		probetest.Try(t, entered, probe.Main, probe.Write(s.dir+"/../../.claude/worktrees/two/src/a.go", ""))
		// A build may write a call to the transcript only when the next turn begins.
		probetest.Try(t, entered, probe.Main, probe.Bash("ls"))
		s.must(entered.Close())

		var suggested suggestions
		s.decode(&suggested, "suggest", "docs")
		if got := suggested.Roles[0]; !slices.Equal(got.Unused, []string{"Bash(make never)"}) || len(got.Unsolved) > 0 {
			t.Errorf("got %+v", got)
		}
	})
}
