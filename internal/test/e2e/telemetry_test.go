package e2e_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"fleet/internal/verify/probe"
	"fleet/internal/verify/probe/probetest"
)

func TestTheBuildsExportNamesTheRoleAndTheRun(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		var mutex sync.Mutex
		var exported strings.Builder
		collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
			mutex.Lock()
			defer mutex.Unlock()
			_, _ = io.Copy(&exported, request.Body) // A short export fails the test below.
		}))
		defer collector.Close()

		s := newLockedSite(t, build, "")
		cmd := s.command("run", "docs", "--", "-p", "Work.")
		cmd.Env = append(cmd.Env,
			"CLAUDE_CODE_ENABLE_TELEMETRY=1",
			"OTEL_LOGS_EXPORTER=otlp",
			"OTEL_LOGS_EXPORT_INTERVAL=50",
			"OTEL_EXPORTER_OTLP_PROTOCOL=http/json",
			"OTEL_EXPORTER_OTLP_ENDPOINT="+collector.URL,
			"OTEL_RESOURCE_ATTRIBUTES=team=web",
		)
		run := s.play(cmd, probe.Bash("mkdir made"))
		log := s.log()
		if run.code != 0 || len(log) != 1 {
			t.Fatalf("exit %d, the log %+v\n%s", run.code, log, run.stderr)
		}
		mutex.Lock()
		defer mutex.Unlock()
		for key, value := range map[string]string{"team": "web", "fleet.role": "docs", "fleet.run.id": log[0].Run} {
			s.wantText(exported.String(), `{"key":"`+key+`","value":{"stringValue":"`+value+`"}}`)
		}
	})
}
