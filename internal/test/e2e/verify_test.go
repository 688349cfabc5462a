package e2e_test

import (
	"encoding/json"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"

	"fleet/internal/hook/hookcmd"
	"fleet/internal/verify/probe/probetest"
)

func (s *site) wantNoTemporaryFiles() {
	s.Helper()
	if left, err := os.ReadDir(s.tmp); err != nil || len(left) > 0 {
		s.Errorf("left behind: %v, %v", left, err)
	}
}

func TestExampleFleetPassesOnceTrusted(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newSite(t, build, "")
		const pack = "tar cf - manifest.yaml roles/shared"
		probetest.Shell(t, "../../..", pack+" | tar xf - --no-same-owner -C '"+s.top+"/fleet'")
		probetest.Shell(t, s.top+"/fleet", "git init")
		s.fleet(0, "sync")
		s.wantText(s.fleet(1, "verify", "docs").stdout, "FAIL  docs", "hint: run fleet trust docs")
		s.wantText(s.fleet(0, "trust").stdout, "trusted "+s.top+"/fleet in", "whole git repository")

		roles := []string{"verify", "d*"}
		if probetest.Sandbox {
			s.wrap = probetest.AsOrdinaryUser()
			roles = append(roles, "coder", "reviewer")
		}
		got := s.fleet(0, roles...)
		if got.stderr != "" || !strings.HasSuffix(got.stdout, " 0 failed on Claude Code "+build.Version+".\n") {
			t.Errorf("got %+v", got)
		}
		s.wantNoTemporaryFiles()

		var answer struct {
			Roles []struct{ Name, Verdict string }
		}
		s.decode(&answer, "explain", "*r", "Write(main.go)")
		r := answer.Roles
		if len(r) != 2 || r[0].Verdict != "deny" || r[1].Name != "coder" || r[1].Verdict != "allow" {
			t.Errorf("got %+v", r)
		}
	})
}

func TestRunWarnsUnlessTheBuildHasPassed(t *testing.T) {
	t.Parallel()
	s := newLockedSite(t, probetest.Find(t, probetest.New), "")
	s.fleet(0, "verify")
	if got := s.fleet(0, "run", "docs", "--json"); got.stderr != "" {
		t.Errorf("on the same build: %s", got.stderr)
	}
	older := s.fleet(0, "run", "docs", "--json", "--claude", probetest.Find(t, probetest.Old).Path)
	s.wantText(older.stderr, "this is Claude Code "+probetest.Old, "last passed fleet verify on "+probetest.New)
	s.fleet(0, "verify", "--claude", probetest.Find(t, probetest.Old).Path)
	if got := s.fleet(0, "run", "docs", "--json"); got.stderr != "" {
		t.Errorf("after a pass on another build: %s", got.stderr)
	}

	s.must(os.Remove(s.top + "/fleet-hook"))
	var report struct {
		Version string
		Roles   []struct{ Status string }
	}
	s.must(json.Unmarshal([]byte(s.fleet(1, "verify", "--json").stdout), &report))
	if report.Version != probetest.New || len(report.Roles) != 1 || report.Roles[0].Status != "fail" {
		t.Errorf("got %+v", report)
	}
	s.wantText(s.fleet(0, "run", "docs", "--json").stderr, "last passed fleet verify on "+probetest.Old)
}

func TestCallThatCannotBeProbedIsExitTwo(t *testing.T) {
	t.Parallel()
	s := newLockedSite(t, probetest.Find(t, probetest.New), "expect: {deny: [WebSearch]}")
	s.wantText(s.fleet(2, "verify").stdout, "ERROR expect deny WebSearch: not probed", "1 not judged")
	s.wantText(s.fleet(2, "explain", "docs", "WebSearch", "--json").stdout, "{\n  \"verdict\": \"not_probed\"")
	s.wantText(s.fleet(2, "explain", "docs", "git push").stderr, "is not a call")
}

func TestBuildThatCannotAnswerIsNeverAPass(t *testing.T) {
	t.Parallel()
	s := newLockedSite(t, probetest.Build{}, "")
	for says, args := range map[string][]string{
		"cannot find Claude Code":    {"--claude", s.top + "/absent"},
		"exited before it answered":  {"--claude", "true"},
		"did not answer within 50ms": {"--claude", s.put("hangs", "#!/bin/sh\nsleep 600"), "--timeout", "50ms"},
		"speaks a protocol":          {"--claude", s.put("chats", "#!/bin/sh\necho Hello; sleep 600")},
	} {
		for _, command := range [][]string{{"verify"}, {"explain", "docs", "Bash(ls)"}} {
			got := s.fleet(2, append(command, args...)...)
			s.wantText(got.stderr, says, "hint:")
			if got.stdout != "" {
				t.Errorf("%q printed %q", args, got.stdout)
			}
		}
	}
	s.wantNoTemporaryFiles()
}

func TestRoleThatCannotBeProbedIsGivenTheWayOut(t *testing.T) {
	t.Parallel()
	s := newSite(t, probetest.Build{Path: "false"}, "dir: absent")
	s.wantText(s.fleet(2, "verify").stderr, "has no folder", "hint: run fleet sync")
	s.fleet(0, "sync")
	s.put("managed/managed-settings.json", `{"apiKeyHelper": "true"}`)
	s.wantText(s.fleet(2, "explain", "docs", "Bash(ls)").stderr, "sets apiKeyHelper", "hint: probe on a host without")
}

func TestInterruptLeavesNoProcessAndNoFolder(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newLockedSite(t, build, "")
		// With no hook the probe sits at a prompt, so it cannot end before the signal.
		s.put("fleet/roles/docs/.claude/settings.local.json", `{"disableAllHooks": true}`)
		pipePath := s.top + "/pipe"
		s.must(syscall.Mkfifo(pipePath, 0o600))
		// The second build and a child of it hold the pipe open for as long as they live.
		holdPipe := "case $PWD in */mirror/*) exec 9>" + hookcmd.Quote(pipePath) + "; sleep 600 & esac"
		s.build.Path = s.put("claude", "#!/bin/sh\n"+holdPipe+"\nexec "+hookcmd.Quote(build.Path)+` "$@"`)

		cmd := s.command("verify")
		s.must(cmd.Start())
		pipe, err := os.Open(pipePath)
		s.must(err)
		defer pipe.Close()
		if during, err := os.ReadDir(s.tmp); len(during) == 0 {
			t.Errorf("no temporary folder to leave behind: %v", err)
		}
		s.must(cmd.Process.Signal(os.Interrupt))
		if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 2 {
			t.Errorf("got %v", err)
		}
		_, err = io.ReadAll(pipe)
		s.must(err)
		s.wantNoTemporaryFiles()
	})
}
