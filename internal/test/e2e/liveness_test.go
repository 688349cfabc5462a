//go:build linux && namespaces

package e2e_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"fleet/internal/state/runs"
	"fleet/internal/verify/probe/probetest"
)

func TestRunsOutliveAnotherContainersStartAndTheirLogFolder(t *testing.T) {
	t.Parallel()
	s := newSite(t, probetest.Build{}, "")
	s.installFakeBuild("2.1.300", waitingBuild)
	s.fleet(0, "sync")
	startInContainer := func() waitingRun {
		s.wrap = []string{"unshare", "--map-current-user", "--pid", "--kill-child", "--mount-proc"}
		run := s.startWaitingRun()
		s.wrap = nil
		if !run.wentAhead() {
			t.Fatalf("the run exited %d", run.end())
		}
		return run
	}
	first := startInContainer()
	second := startInContainer()
	if got := s.countOutcomes(); got[runs.Running] != 2 {
		t.Fatalf("in two PID namespaces: %v", got)
	}

	// A rename takes the folder away at once, so the runs cannot refill it halfway.
	s.must(os.Rename(s.top+"/fleet/.fleet/log/docs", s.top+"/deleted"))
	s.must(os.RemoveAll(s.top + "/deleted"))
	for deadline := time.Now().Add(time.Minute); s.countOutcomes()[runs.Running] != 2; {
		if time.Now().After(deadline) {
			t.Fatal("the runs were not listed again")
		}
		time.Sleep(50 * time.Millisecond)
	}
	if status := s.fleet(0, "status").stdout; strings.Count(status, s.dir) != 2 {
		t.Errorf("status does not list both runs:\n%s", status)
	}
	for _, run := range []waitingRun{first, second} {
		if code := run.end(); code != 0 {
			t.Errorf("a run exited %d", code)
		}
	}
	if got := s.countOutcomes(); got[runs.Done] != 2 {
		t.Errorf("at the end: %v", got)
	}
}
