//go:build linux && sandbox

package e2e_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"fleet/internal/hook"
	"fleet/internal/verify/probe"
	"fleet/internal/verify/probe/probetest"
)

func TestAConfinedAgentIsToldOfItsSandboxOnce(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newConfinedSite(t, build, "confine: {domains: [registry.example.com], write: [~/out]}")
		s.put("home/out/file", "")
		s.put("fleet/roles/docs/CLAUDE.md", "text-of-top")
		s.put("fleet/roles/docs/.claude/agents/tester.md", testerAgent)
		clone := filepath.Dir(s.put("clone/file", ""))
		told := func(dir string) []string {
			return []string{
				"They can write only to " + dir + ", $TMPDIR, " + s.home + "/out.",
				"They reach registry.example.com.",
				"no reason to work round it",
				"text-of-top",
				"text-of-launcher",
			}
		}
		inOwnFolder := s.command("run", "docs", "--", "-p", "Work.", "--append-system-prompt", "text-of-launcher")
		s.wantHeard(s.play(inOwnFolder), 1, told(s.dir)...)
		s.wantHeard(s.play(s.throughShim("docs", clone, "Work.", wholePrompt)), 1, told(clone)...)

		elsewhere := s.command("run", "docs", "--dir", clone, "--", "-p", "Work.")
		run := s.play(elsewhere, startTester)
		s.wantHeard(run, 1, "no reason to work round it")
		s.wantTesterHeard(run, "no reason to work round it")
	})
}

func TestTheLogNamesWhatTheSandboxKeptACommandFrom(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newConfinedSite(t, build, "allow: [Bash]\ndeny: [Read(/.env)]\nconfine: true\nlimits: {refusals: 1}")
		notes := s.put("home/notes", "private")
		secrets := s.put("home/clone/.env", "private")
		script := s.put("try/try.sh", "touch "+s.top+"/outside; cat ~/notes ~/never-there .env missing")
		const note = "That error comes from the sandbox"

		// The first command alone would end the run, if its failures counted towards the limit.
		session := s.runIn(filepath.Dir(secrets))
		for _, command := range []string{"sh " + script, "PATH=/usr/bin:/bin " + managerProgram} {
			got := probetest.Try(t, session, probe.Main, probe.Bash(command))
			if !strings.Contains(got.Heard, note) || strings.Contains(got.Heard, message) {
				t.Errorf("after %s the agent heard %q", command, got.Heard)
			}
		}
		var logged []string
		for _, r := range s.log() {
			logged = append(logged, string(r.Reason)+" "+r.Tool+" "+r.Input)
		}
		want := []string{
			"sandbox " + hook.ReadOnlyTool + " " + s.top + "/outside",
			"sandbox " + hook.HiddenTool + " " + notes,
			"sandbox " + hook.HiddenTool + " " + secrets,
			"sandbox " + hook.UnixSocketTool + " PATH=/usr/bin:/bin " + managerProgram,
		}
		if !slices.Equal(logged, want) {
			t.Errorf("the log has %q, want %q", logged, want)
		}
		s.wantRuns(session, probe.Bash("true"))
		summary := s.fleet(0, "log", "--summary").stdout
		s.wantText(summary, notes, "confine.write", "confine.read", "confine.unix_sockets")

		s.wantText(probetest.Try(t, s.start(), probe.Main, probe.Bash("sh "+script)).Heard, note)
	})
}
