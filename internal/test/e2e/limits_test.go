package e2e_test

import (
	"encoding/json"
	"fmt"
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

	wantCode, wantOutcome := 0, runs.Done
	if l.reached != "" {
		wantCode, wantOutcome = 4, runs.Limit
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
