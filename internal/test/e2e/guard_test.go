package e2e_test

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"fleet/internal/hook"
	"fleet/internal/verify/probe"
	"fleet/internal/verify/probe/probetest"
)

func TestACallInAnOpenModeIsRefusedAndLogged(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newLockedSite(t, build, "allow: [Bash(touch *)]")
		s.putAgent("editor", "acceptEdits")
		write := probe.Write(s.dir+"/a", "x")
		sessions := map[probe.Agent]*probe.Session{
			probe.Main: s.start("--permission-mode", "acceptEdits"),
			"editor":   s.start(),
		}
		for agent, session := range sessions {
			if record := s.wantRefused(session, agent, write); record.Reason != hook.OpenMode {
				t.Errorf("%q: logged %+v", agent, record)
			}
		}

		s.must(os.Rename(s.top+"/fleet-hook", s.top+"/moved"))
		s.wantRuns(s.start(), probe.Bash("touch allowed"))
		if got := probetest.Try(t, s.start("--permission-mode", "acceptEdits"), probe.Main, write); !got.Failed {
			t.Errorf("with no hook program: %+v", got)
		}
		s.must(os.Rename(s.top+"/moved", s.top+"/fleet-hook"))

		s.edit("allow:", "accept: {agent-mode: It edits.}\n  allow:")
		s.fleet(0, "sync")
		s.wantRuns(s.start("--permission-mode", "acceptEdits"), write)
	})
}

func TestNoVariableOrHiddenFlagLoosensARun(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newLockedSite(t, build, "deny: [Read(./secret.txt)]")
		read := probe.Read(s.put("fleet/roles/docs/secret.txt", "closed"))
		restricted := func(cmd *exec.Cmd) []bool {
			cmd.Env = append(cmd.Env, "CLAUDE_CODE_RESTRICTED=1")
			return s.play(cmd, read).failures()
		}
		run := restricted(s.command("run", "docs", "--", "-p", "Work."))
		control := restricted(s.plain(s.dir))
		if !slices.Equal(run, []bool{true}) || !slices.Equal(control, []bool{false}) {
			t.Errorf("refused under run: %v, and in a plain launch: %v", run, control)
		}

		refusal := s.fleet(2, "run", "docs", "--", "--append-system-prompt", "--", "--permission-mode", "acceptEdits")
		s.wantText(refusal.stderr, "--permission-mode would override")
		session := s.run("--permission-mode", "dontAsk", "--setting-sources", "project")
		if mode, err := session.Mode(t.Context()); mode != "dontAsk" {
			t.Errorf("with fleet's own values: %q, %v", mode, err)
		}
		s.must(session.Close()) // A running build may write its state over the edit below.

		const safeMode = `{"env": {"CLAUDE_CODE_SAFE_MODE": "1"},`
		s.put("home/.claude.json", strings.Replace(s.read("home/.claude.json"), "{", safeMode, 1))
		s.wantText(s.fleet(2, "run", "docs").stderr, ".claude.json", "CLAUDE_CODE_SAFE_MODE")
		s.wantText(s.fleet(1, "verify").stdout, "CLAUDE_CODE_SAFE_MODE")
	})
}

func TestTheAllowsHoldWhereABuildKeepsItsTrustElsewhere(t *testing.T) {
	t.Parallel()
	for name, prepare := range map[string]string{
		"a legacy state file": "mkdir home/.claude; echo '{}' > home/.claude/.config.json",
		"a moved worktree": "git init -q main; git -C main commit -qm start --allow-empty; " +
			"git -C main worktree add -q ../new; mv new/.git fleet",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			probetest.Each(t, func(t *testing.T, build probetest.Build) {
				s := newSite(t, build, "allow: [Bash(touch *)]")
				probetest.Shell(t, s.top, prepare)
				s.fleet(0, "sync")
				s.fleet(0, "trust")
				s.wantRuns(s.run(), probe.Bash("touch a"))
				s.wantRuns(s.start(), probe.Bash("touch b"))
			})
		})
	}
}
