package e2e_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"fleet/internal/fleet"
	"fleet/internal/state/runs"
	"fleet/internal/verify/probe/probetest"
)

func TestAForkThatFailsIsNotBlamedOnTheCostThatItInherited(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newLockedSite(t, build, "limits: {usd: 1000}")
		lastRun := func() runs.Record {
			var list fleet.RunList
			s.decode(&list, "runs")
			return list.Runs[0]
		}
		s.play(s.command("run", "docs", "--", "-p", "Go"))
		s.edit("usd: 1000", fmt.Sprintf("usd: %.9f", *lastRun().CostUSD/2))
		s.fleet(0, "sync")

		api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			const refusal = `{"type":"error","error":{"type":"invalid_request_error","message":"No."}}`
			http.Error(w, refusal, http.StatusBadRequest)
		}))
		defer api.Close()
		cmd := s.command("run", "docs", "--", "-p", "Go", "--continue", "--fork-session")
		cmd.Env = append(cmd.Env, probetest.StartModel(t).Environment(s.home, s.tmp)...)
		cmd.Env = append(cmd.Env, "ANTHROPIC_BASE_URL="+api.URL)
		output, _ := cmd.CombinedOutput() // The record is checked.
		if record := lastRun(); record.Outcome != runs.Failed {
			t.Errorf("the record is %+v, after:\n%s", record, output)
		}
	})
}
