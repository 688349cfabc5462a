package e2e_test

import (
	"os"
	"strings"
	"testing"

	"fleet/internal/state"
	"fleet/internal/verify/probe/probetest"
)

func TestARunThatNoRequestReachesEndsByTheMarkOfAStop(t *testing.T) {
	t.Parallel()
	run := startScript(t, "echo ready; sleep 600")
	run.must(state.Dir(run.top + "/fleet/.fleet").MarkStopped([]string{"docs"}))
	run.wantEnd("exit status 4")
	run.wantText(run.stderr.String(), "(stopped): the role was stopped")
}

func TestAStopEndsARunThatCouldNotBeRecorded(t *testing.T) {
	t.Parallel()
	s := newSite(t, probetest.Build{}, "")
	s.installFakeBuild("2.1.300", "touch started; sleep 600")
	s.fleet(0, "sync")
	s.must(os.MkdirAll(s.top+"/fleet/.fleet/log/docs", 0o700))
	s.put("fleet/.fleet/log/docs/runs", "This file is in the folder's way.")
	cmd := s.command("run", "docs")
	var stderr strings.Builder
	cmd.Stderr = &stderr
	s.must(cmd.Start())
	s.eventually("the run has started", func() bool { return s.exists(s.dir + "/started") })
	s.fleet(0, "stop", "docs")
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 4 {
		t.Errorf("got %v", err)
	}
	s.wantText(stderr.String(), "will not list this run", "(stopped): the role was stopped")
}
