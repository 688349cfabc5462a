package cli_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"fleet/internal/hook"
	"fleet/internal/hook/hookcmd"
	"fleet/internal/verify/probe/probetest"
)

func TestACallOfAnEndedRunIsLoggedWithItsCause(t *testing.T) {
	t.Parallel()
	for suffix, want := range map[string]hook.Reason{
		".stopped.d2h5": hook.Stopped,
		".limit.d2h5":   hook.Limit,
		".revoked.d2h5": hook.Revoked,
		".other":        hook.Revoked,
	} {
		dir := t.TempDir()
		runFile := filepath.Join(dir, "a run*.json")
		probetest.Put(t, runFile+suffix, "{}")
		h := hookcmd.Hook{Program: probetest.Program(t, "fleet-hook"), Role: "a", Log: filepath.Join(dir, hook.LogName)}

		cmd := exec.CommandContext(t.Context(), "sh", "-c", h.RevocationHandler(runFile, os.Getpid()).Command)
		cmd.Stdin = strings.NewReader(`{"tool_name":"Bash","tool_input":{"command":"ls"},"permission_mode":"dontAsk"}`)
		answer, err := cmd.Output()
		if err != nil || !strings.Contains(string(answer), `"continue":false`) {
			t.Fatalf("%s: got %s and the error %v, want an answer that ends the run", suffix, answer, err)
		}
		logged, err := os.ReadFile(h.Log)
		if err != nil {
			t.Fatal(err)
		}
		var record hook.Record
		if err := json.Unmarshal(logged, &record); err != nil || record.Reason != want {
			t.Errorf("%s: got %s and the error %v, want the reason %s", suffix, logged, err, want)
		}
	}
}
