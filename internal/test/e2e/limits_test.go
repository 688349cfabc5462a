package e2e_test

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"fleet/internal/state/runs"
	"fleet/internal/verify/probe"
	"fleet/internal/verify/probe/probetest"
)

// limitedRun is a headless run under limits, in which the model makes one call a number of times.
type limitedRun struct {
	limits string
	call   probe.ToolUse
	times  int
	args   []string
	// reached is the limit that must end the run, or empty if the run must be left alone.
	reached string
}

// play runs it, checks its exit code and record, and returns the cost that the build reported.
func (l limitedRun) play(t *testing.T, build probetest.Build) (usd float64) {
	t.Helper()
	s := newSite(t, build, "allow: ['Bash(sleep *)']\nlimits: {"+l.limits+"}")
	s.fleet(0, "sync")
	model := probetest.StartModel(t, slices.Repeat([]probe.ToolUse{l.call}, l.times)...)
	cmd := s.command(append([]string{"run", "docs", "--", "-p", "Go", "--output-format", "json"}, l.args...)...)
	cmd.Env = append(model.Environment(s.home, s.tmp), cmd.Env...)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, _ := cmd.Output() // The exit code is checked below.

	wantCode := 0
	wantOutcome := runs.Done
	if l.reached != "" {
		wantCode = 4
		wantOutcome = runs.Limit
		s.wantText(stderr.String(), "reached limits."+l.reached)
	}
	record := s.onlyRun()
	if code := cmd.ProcessState.ExitCode(); code != wantCode || record.Outcome != wantOutcome {
		t.Fatalf("%s: got exit %d and %+v\n%s%s", l.limits, code, record, stdout, &stderr)
	}
	var result struct {
		USD float64 `json:"total_cost_usd"`
	}
	if json.Unmarshal(stdout, &result) != nil && l.reached != "" {
		return 0 // A build that was signalled need not print a result.
	}
	if record.CostUSD == nil || *record.CostUSD != result.USD {
		t.Errorf("%s: the build reported %v, and the record is %+v", l.limits, result.USD, record)
	}
	return result.USD
}

// onlyRun returns the record of the role's one run.
func (s *site) onlyRun() runs.Record {
	s.Helper()
	var list struct{ Runs []runs.Record }
	s.must(json.Unmarshal([]byte(s.fleet(0, "runs", "--json").stdout), &list))
	if len(list.Runs) != 1 {
		s.Fatalf("want one run, got %+v", list.Runs)
	}
	return list.Runs[0]
}

func TestEachLimitEndsARunaway(t *testing.T) {
	t.Parallel()
	refused := probe.Bash("mkdir a")
	for name, run := range map[string]limitedRun{
		"time":     {limits: "time: 3s", call: probe.Bash("sleep 1"), times: 500, reached: "time: 3s"},
		"refusals": {limits: "refusals: 2", call: refused, times: 500, reached: "refusals: 2"},
		"turns": {
			limits: "turns: 2", call: refused, times: 2, reached: "turns: 2",
			args: []string{"--max-turns", "99"},
		},
		"lowered": {
			limits: "turns: 50", call: refused, times: 500, reached: "turns: 1",
			args: []string{"--max-turns", "1"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			probetest.Each(t, func(t *testing.T, build probetest.Build) { run.play(t, build) })
		})
	}
}

func TestARunWithinItsLimitsIsUntouchedAndOneOverItsBudgetEnds(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		run := limitedRun{limits: "time: 10m, turns: 3, refusals: 2", call: probe.Bash("mkdir a"), times: 2}
		usd := run.play(t, build)

		budget := fmt.Sprintf("usd: %.9f1", usd*1.1)
		run.limits = budget
		run.play(t, build)

		run.times = 500
		run.args = []string{"--max-budget-usd", "1000"}
		run.reached = budget
		if spent := run.play(t, build); spent > 2*usd {
			t.Errorf("the run spent %v under %s", spent, budget)
		}
	})
}

func TestTurnsCountOverAllThePromptsOfARun(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newLockedSite(t, build, "limits: {turns: 3, time: 5m}")
		cmd := s.command("run", "docs", "--", "-p", "--verbose")
		cmd.Args = append(cmd.Args, "--input-format=stream-json", "--output-format=stream-json")
		cmd.Env = append(cmd.Env, probetest.StartModel(t).Environment(s.home, s.tmp)...)
		stdin, inErr := cmd.StdinPipe()
		stdout, outErr := cmd.StdoutPipe()
		s.must(errors.Join(inErr, outErr, cmd.Start()))
		// Each prompt takes one turn, so the build's own flag never ends one.
		const prompt = `{"type":"user","message":{"role":"user","content":"Go"}}`
		fmt.Fprintln(stdin, prompt)
		answers := 0
		for lines := bufio.NewScanner(stdout); lines.Scan(); {
			if !strings.Contains(lines.Text(), `"type":"result"`) {
				continue
			}
			answers++
			if answers <= 3 {
				fmt.Fprintln(stdin, prompt)
			}
		}
		if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 4 || answers < 3 {
			t.Errorf("got %v after %d answers", err, answers)
		}
		s.wantText(s.onlyRun().Reason, "limits.turns: 3")
	})
}

func TestALimitHoldsThroughTheShimAndItsRecordHoldsNoPrompt(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newLockedSite(t, build, "limits: {turns: 2}")
		shim := s.put("claude-docs", s.fleet(0, "shim", "docs").stdout)
		cmd := exec.CommandContext(t.Context(), shim, "-p", "planted-prompt", "--max-turns", "99")
		cmd.Dir = s.dir
		run := s.play(cmd, slices.Repeat([]probe.ToolUse{probe.Bash("mkdir a")}, 20)...)
		if record := s.onlyRun(); run.code != 4 || record.Outcome != runs.Limit || record.Calls != 2 {
			t.Errorf("got exit %d and %+v\n%s", run.code, record, run.stderr)
		}
		probetest.Shell(t, s.top, "grep -rq planted-prompt home && ! grep -r planted-prompt fleet/.fleet")
	})
}
