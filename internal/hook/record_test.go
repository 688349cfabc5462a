package hook_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"fleet/internal/hook"
)

func logged(t *testing.T, event hook.Event, input string) (answer string, lines []hook.Record) {
	t.Helper()
	log := filepath.Join(t.TempDir(), hook.LogName)
	return run(t, strings.NewReader(input), flags(event, log)...), records(t, log)
}

func TestARefusalIsLoggedWithItsContext(t *testing.T) {
	_, lines := logged(t, hook.PermissionRequest, request)
	got := lines[0]
	if when, err := time.Parse(time.RFC3339Nano, got.Time); err != nil || when.Location() != time.UTC || got.Host == "" {
		t.Errorf("time %q, host %q", got.Time, got.Host)
	}
	got.Time, got.Host = "", ""
	want := hook.Record{
		Role: "docs", Event: hook.PermissionRequest, Tool: "Bash", Input: "ls /etc", Reason: hook.Unlisted,
		Mode: "bubble", Agent: "fork", Session: "s", Cwd: "/r",
	}
	if got != want || len(lines) != 1 {
		t.Errorf("got %+v", lines)
	}
}

func TestUnreadableInputIsStillLogged(t *testing.T) {
	if _, lines := logged(t, hook.Elicitation, "garbage"); len(lines) != 1 || !lines[0].Truncated || lines[0].Reason != hook.Declined {
		t.Errorf("got %+v", lines)
	}
}

func TestAFilesBodyIsNeverLogged(t *testing.T) {
	_, lines := logged(t, hook.PermissionRequest, `{"tool_name":"Write","tool_input":{"content":"secret","url":5,"file_path":"/r/a"}}`)
	if lines[0].Input != "/r/a" || strings.Contains(fmt.Sprint(lines), "secret") {
		t.Errorf("got %+v", lines)
	}
}

func TestLongFieldsAreCutUntilTheLineFits(t *testing.T) {
	long := `"` + strings.Repeat(`\u0001é`, 5000) + `"`
	_, lines := logged(t, hook.PermissionRequest, fmt.Sprintf(`{"cwd":%s,"tool_name":%[1]s,"tool_input":{"command":%[1]s}}`, long))
	if r := lines[0]; !r.Truncated || !strings.HasPrefix(r.Input, "\x01é") || strings.ContainsRune(r.Input, '\uFFFD') {
		t.Errorf("got %+v", r)
	}
}

func TestABatchLogsEachRefusalAndNothingThatQuotesOne(t *testing.T) {
	const byMode = "Permission to use Bash has been denied because Claude Code is running in don't ask mode."
	answer, lines := logged(t, hook.PostToolBatch, `{"tool_calls":[
		{"tool_name":"Read","tool_input":{"file_path":"/notes"},"tool_response":"1 `+strings.Repeat("x", 100_000)+byMode+`"},
		{"tool_name":"Bash","tool_input":{"command":"a"},"tool_response":"`+byMode+`"},
		{"tool_name":"Agent","tool_input":{},"tool_response":[{"text":"`+byMode+`"}]},
		{"tool_name":"Bash","tool_input":{"command":"b"},"tool_response":"Permission to use Bash with command b has been denied."}]}`)
	if answer != `{"hookSpecificOutput":{"hookEventName":"PostToolBatch","additionalContext":"no"}}`+"\n" {
		t.Errorf("answered %s", answer)
	}
	if len(lines) != 2 || lines[0].Input != "a" || lines[0].Reason != hook.Unlisted || lines[1].Input != "b" || lines[1].Reason != hook.DenyRule {
		t.Errorf("got %+v", lines)
	}
}
