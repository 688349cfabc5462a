//go:build linux && sandbox

package e2e_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"fleet/internal/policy"
	"fleet/internal/verify/probe"
	"fleet/internal/verify/probe/probetest"
)

// addPush defines a push to a remote, allows it to the role, and syncs.
func (s *site) addPush(remote string) {
	s.Helper()
	action := "\nactions:\n  push:\n    push: {url: " + remote + ", base: main, branches: [agent/*]}\n"
	manifest := strings.Replace(s.read("fleet/manifest.yaml"), "Edit(/**)", "Edit(/**), mcp__fleet__push", 1)
	s.put("fleet/manifest.yaml", manifest+action)
	s.fleet(0, "sync")
}

func pushCall(branch string) probe.ToolUse {
	return probe.ToolUse{Tool: policy.ActionTool("push"), Input: map[string]string{"branch": branch}}
}

func TestThePushActionWorksInEveryLayout(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newGitSite(t, build, gitWorker)
		s.addPush(s.top + "/origin.git")
		for _, layout := range gitLayouts {
			folder := filepath.Dir(s.put(filepath.Join("home", layout.name, "keep"), ""))
			probetest.Shell(t, folder, "ORIGIN="+s.top+"/origin.git\n"+layout.script)
			cmd := s.command("run", "docs", "--dir", filepath.Join(folder, layout.dir), "--", "-p", "Work.")
			commit := probe.Bash("git commit -q --allow-empty -m " + layout.name)
			run := s.play(cmd, commit, pushCall("agent/"+layout.name))
			if !slices.Equal(run.failures(), []bool{false, false}) {
				t.Fatalf("%s: %+v\n%s", layout.name, run.results, run.stderr)
			}
			probetest.Shell(t, s.top+"/origin.git",
				`test "$(git log --format=%s main..agent/`+layout.name+`)" = `+layout.name)
		}
	})
}

func TestAnUnconfinedRolePushesFromAWorktreeButNotToOneThatItCanWrite(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newGitSite(t, build, "allow: [Edit(/**)]")
		s.addPush(s.top + "/remotes/origin.git")
		probetest.Shell(t, s.top, `git clone -q --bare origin.git remotes/origin.git
			git clone -q origin.git repo && git -C repo worktree add -q ../task origin/y`)
		run := s.play(s.command("run", "docs", "--dir", s.top+"/task", "--", "-p", "Work."), pushCall("agent/y"))
		if !slices.Equal(run.failures(), []bool{false}) {
			t.Fatalf("%+v\n%s", run.results, run.stderr)
		}
		probetest.Shell(t, s.top+"/remotes/origin.git", `test "$(git log --format=%s main..agent/y)" = y`)

		refused := s.fleet(2, "run", "docs", "--dir", s.top+"/remotes", "--", "-p", "Work.")
		s.wantText(refused.stderr, "the action push cannot run", "where the role can write")
	})
}
