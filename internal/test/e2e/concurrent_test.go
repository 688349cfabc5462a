package e2e_test

import (
	"maps"
	"testing"

	"fleet/internal/state/runs"
	"fleet/internal/verify/probe/probetest"
)

func TestEightOfFiftyRunsGoAheadAndEachHasOneRecord(t *testing.T) {
	t.Parallel()
	s := newSite(t, probetest.Build{}, "limits: {concurrent: 8}")
	s.installFakeBuild("2.1.300", waitingBuild)
	s.fleet(0, "sync")
	var all, alive []waitingRun
	for range 50 {
		all = append(all, s.startWaitingRun())
	}
	for _, run := range all {
		if run.wentAhead() {
			alive = append(alive, run)
		} else if code := run.end(); code != 2 {
			t.Errorf("a run that was not started exited %d", code)
		}
	}
	if len(alive) != 8 {
		t.Fatalf("%d runs went ahead", len(alive))
	}

	for _, run := range alive[:3] {
		s.must(run.cmd.Process.Kill())
		run.end()
	}
	if got := s.countOutcomes(); !maps.Equal(got, map[runs.Outcome]int{runs.Running: 5, runs.Lost: 3}) {
		t.Errorf("after three were killed: %v", got)
	}
	next := s.startWaitingRun()
	if !next.wentAhead() {
		t.Error("a killed run kept its place")
	}
	for _, run := range append(alive[3:], next) {
		if code := run.end(); code != 0 {
			t.Errorf("a run exited %d", code)
		}
	}
	if got := s.countOutcomes(); !maps.Equal(got, map[runs.Outcome]int{runs.Done: 6, runs.Lost: 3}) {
		t.Errorf("at the end: %v", got)
	}
}
