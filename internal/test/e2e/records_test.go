package e2e_test

import (
	"bufio"
	"errors"
	"io"
	"math"
	"os/exec"
	"testing"

	"fleet/internal/fleet"
	"fleet/internal/state/runs"
	"fleet/internal/verify/probe"
	"fleet/internal/verify/probe/probetest"
)

// waitingBuild is a script for a fake build that says when it has started, and ends with its input.
const waitingBuild = "echo started; exec cat"

// waitingRun is a fleet run of [waitingBuild].
type waitingRun struct {
	cmd    *exec.Cmd
	stdin  io.Closer
	stdout io.Reader
}

func (s *site) startWaitingRun() waitingRun {
	s.Helper()
	cmd := s.command("run", "docs")
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	s.must(errors.Join(inErr, outErr, cmd.Start()))
	return waitingRun{cmd: cmd, stdin: stdin, stdout: stdout}
}

// wentAhead waits until the build has started, or fleet has ended without it.
func (r waitingRun) wentAhead() bool {
	line, _ := bufio.NewReader(r.stdout).ReadString('\n') // A run that was refused prints nothing.
	return line == "started\n"
}

// end lets the build end, and returns the exit code of fleet.
func (r waitingRun) end() int {
	r.stdin.Close()
	_ = r.cmd.Wait() // The exit code says how it went.
	return r.cmd.ProcessState.ExitCode()
}

func (s *site) countOutcomes() map[runs.Outcome]int {
	s.Helper()
	var list fleet.RunList
	s.decode(&list, "runs")
	counts := map[runs.Outcome]int{}
	for _, record := range list.Runs {
		counts[record.Outcome]++
		if record.CostUSD != nil {
			s.Errorf("a build that reported no cost cost %v", *record.CostUSD)
		}
	}
	return counts
}

func TestARealRunThatWasKilledShowsItsCallsAndStoresNoAllowedOne(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newLockedSite(t, build, "allow: [Bash(touch *)]")
		session := s.run()
		s.wantRuns(session, probe.Bash("touch dummy-secret"))
		var list fleet.RunList
		s.eventually("the transcript holds the allowed call", func() bool {
			s.decode(&list, "runs")
			return list.Runs[0].Calls == 1
		})
		// The build may be killed before it has written this call, which the log holds in any case.
		probetest.Try(t, session, probe.Main, probe.Bash("mkdir refused"))
		s.must(session.Close())

		s.decode(&list, "runs")
		if len(list.Runs) != 1 || list.Runs[0].Calls != 2 || list.Runs[0].Refusals != 1 {
			t.Fatalf("got %+v", list.Runs)
		}
		record := list.Runs[0]
		shown := s.fleet(0, "runs", "--run", record.ID).stdout
		s.wantText(shown, "allowed  -         Bash(touch dummy-secret)", "refused  unlisted  Bash(mkdir refused)")
		s.wantText(shown, record.Session+".jsonl")
		s.wantText(s.fleet(1, "log", "--run", record.ID, "--exit-code").stdout, "mkdir refused")
		probetest.Shell(t, s.top, "grep -rq refused fleet/.fleet/log && ! grep -r dummy-secret fleet/.fleet/log")
	})
}

func TestAResumedRunCostsOnlyWhatItAdded(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newLockedSite(t, build, "")
		costOf := func(flags ...string) *float64 {
			s.play(s.command(append([]string{"run", "docs", "--", "-p", "Go"}, flags...)...))
			var list fleet.RunList
			s.decode(&list, "runs")
			return list.Runs[0].CostUSD
		}
		first := costOf()
		resumed := costOf("--continue")
		if first == nil || resumed == nil {
			t.Fatalf("a cost is missing: %v, %v", first, resumed)
		}
		// The scripted model charges the same for each answer.
		if *first == 0 || math.Abs(*resumed-*first) > 1e-9 {
			t.Errorf("the first run cost %v, and the second %v", *first, *resumed)
		}
		if forked := costOf("--continue", "--fork-session"); forked != nil {
			t.Errorf("a fork, whose earlier cost is not in its transcript, cost %v", *forked)
		}
	})
}
