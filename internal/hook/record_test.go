package hook_test

import (
	"encoding/json"
	"fmt"
	"io"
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
	when, err := time.Parse(time.RFC3339Nano, got.Time)
	if err != nil || when.Location() != time.UTC || got.Host == "" {
		t.Errorf("time %q, host %q", got.Time, got.Host)
	}
	got.Time = ""
	got.Host = ""
	want := hook.Record{
		Role: "docs", Event: hook.PermissionRequest, Tool: "Bash", Input: "ls /etc", Reason: hook.Unlisted,
		Mode: "bubble", Agent: "fork", Session: "s", Cwd: "/r",
	}
	if got != want || len(lines) != 1 {
		t.Errorf("got %+v", lines)
	}
}

func TestUnreadableInputIsStillLogged(t *testing.T) {
	_, lines := logged(t, hook.Elicitation, "garbage")
	if len(lines) != 1 || !lines[0].Truncated || lines[0].Reason != hook.Declined {
		t.Errorf("got %+v", lines)
	}
}

func TestAFilesBodyIsNeverLogged(t *testing.T) {
	const write = `{"tool_name":"Write","tool_input":{"content":"secret","url":5,"file_path":"/r/a"}}`
	_, lines := logged(t, hook.PermissionRequest, write)
	if lines[0].Input != "/r/a" || strings.Contains(fmt.Sprint(lines), "secret") {
		t.Errorf("got %+v", lines)
	}
}

func TestCredentialsAreMaskedBeforeTheyAreLogged(t *testing.T) {
	const refusal = "Permission to use Bash has been denied because Claude Code is running in don't ask mode."
	for _, command := range []string{
		"curl -H 'Authorization: Bearer dummy' a.test",
		"git clone https://me:dummy@a.test/r",
		"echo " + strings.Repeat("x", 2025) + " https://me:dummydummy@a.test/r",
	} {
		input := fmt.Sprintf(`{"command":%q}`, command)
		for event, message := range map[hook.Event]string{
			hook.PermissionRequest: `{"tool_name":"Bash","tool_input":` + input + `}`,
			hook.PostToolBatch:     batchOf(t, "Bash", input, refusal),
			hook.Elicitation:       fmt.Sprintf(`{"message":%q}`, command),
		} {
			_, lines := logged(t, event, message)
			if len(lines) != 1 || strings.Contains(lines[0].Input, "dum") || !strings.Contains(lines[0].Input, "***") {
				t.Errorf("%s: got %+v", event, lines)
			}
		}
	}
}

func TestLongFieldsAreCutUntilTheLineFits(t *testing.T) {
	long := `"` + strings.Repeat(`\u0001é`, 5000) + `"`
	input := fmt.Sprintf(`{"cwd":%s,"tool_name":%[1]s,"tool_input":{"command":%[1]s}}`, long)
	_, lines := logged(t, hook.PermissionRequest, input)
	if r := lines[0]; !r.Truncated || !strings.HasPrefix(r.Input, "\x01é") || strings.ContainsRune(r.Input, '\uFFFD') {
		t.Errorf("got %+v", r)
	}
}

func TestABatchLogsEachRefusalAndNothingThatQuotesOne(t *testing.T) {
	const byMode = "Permission to use Bash has been denied because Claude Code is running in don't ask mode."
	answer, lines := logged(t, hook.PostToolBatch, `{"tool_calls":[
		{"tool_name":"Read","tool_input":{"file_path":"/notes"},
			"tool_response":"1 `+strings.Repeat("x", 100_000)+byMode+`"},
		{"tool_name":"Bash","tool_input":{"command":"a"},"tool_response":"`+byMode+`"},
		{"tool_name":"Agent","tool_input":{},"tool_response":[{"text":"`+byMode+`"}]},
		{"tool_name":"Bash","tool_input":{"command":"b"},
			"tool_response":"Permission to use Bash with command b has been denied."}]}`)
	if answer != `{"hookSpecificOutput":{"hookEventName":"PostToolBatch","additionalContext":"no"}}`+"\n" {
		t.Errorf("answered %s", answer)
	}
	if len(lines) != 2 {
		t.Fatalf("got %+v", lines)
	}
	if lines[0].Input != "a" || lines[0].Reason != hook.Unlisted {
		t.Errorf("the first refusal is %+v", lines[0])
	}
	if lines[1].Input != "b" || lines[1].Reason != hook.DenyRule {
		t.Errorf("the second refusal is %+v", lines[1])
	}
}

func batchOf(t *testing.T, tool, input, response string) string {
	t.Helper()
	quoted, err := json.Marshal(response)
	if err != nil {
		t.Fatal(err)
	}
	const format = `{"tool_calls":[{"tool_name":%q,"tool_use_id":"u1","tool_input":%s,"tool_response":%s}]}`
	return fmt.Sprintf(format, tool, input, quoted)
}

func TestEachKindOfRefusalIsLoggedWithItsReason(t *testing.T) {
	const (
		missing = "<tool_use_error>Error: No such tool available: "
		outside = "/etc/a is outside /r; the permissions.blockReadsOutsideWorkingDirectories " +
			"setting blocks reads outside the working directories."
		violations = "403\n<sandbox_violations>\ndeny network-outbound a.test:443 (x)\ndeny file-write /a\n" +
			"deny network-outbound a.test:443 (x)\n</sandbox_violations>"
		unlisted = " has been denied because Claude Code is running in don't ask mode."
	)
	for _, c := range []struct{ tool, input, response, want string }{
		{
			tool:     "WebSearch",
			input:    `{"query":"q"}`,
			response: missing + "WebSearch. WebSearch is disabled for this session.</tool_use_error>",
			want:     "deny_rule WebSearch q u1",
		},
		{
			tool:     "mcp__db__drop",
			input:    `{}`,
			response: missing + "mcp__db__drop</tool_use_error>",
			want:     "no_tool mcp__db__drop  u1",
		},
		{
			tool:     "Monitor",
			input:    `{"command":"mkdir a"}`,
			response: "Permission to use Bash with command mkdir a has been denied.",
			want:     "deny_rule Monitor mkdir a u1",
		},
		{
			tool:     "Bash",
			input:    `{"command":"a"}`,
			response: "PreToolUse:Bash hook error: mine",
			want:     "hook Bash a u1",
		},
		{
			tool:     "Read",
			input:    `{"file_path":"/etc/a"}`,
			response: outside,
			want:     "setting Read /etc/a u1",
		},
		{
			tool:     "Bash",
			input:    `{"command":"curl a.test"}`,
			response: violations,
			want:     "network SandboxNetworkAccess a.test:443 u1",
		},
		{
			tool:     "AskUserQuestion",
			input:    `{"questions":[{"question":"Which?"},{"question":"Why?"}]}`,
			response: "Permission to use AskUserQuestion" + unlisted,
			want:     "unlisted AskUserQuestion Which? Why? u1",
		},

		{
			tool:     "Invented",
			input:    `{}`,
			response: missing + "Invented</tool_use_error>",
		},
		{
			tool:     "Bash",
			input:    `{"command":"cat notes"}`,
			response: outside,
		},
		{
			tool:     "Read",
			input:    `{"file_path":"/r/notes"}`,
			response: "1\t" + outside + "\n" + violations,
		},
		{
			tool:     "Bash",
			input:    `{"command":"a"}`,
			response: "PreToolUse:Bash hook error: no",
		},
	} {
		answer, lines := logged(t, hook.PostToolBatch, batchOf(t, c.tool, c.input, c.response))
		got := ""
		for _, r := range lines {
			got += fmt.Sprintf("%s %s %s %s", r.Reason, r.Tool, r.Input, r.ID)
		}
		if got != c.want || (answer == "") != (c.want == "") {
			t.Errorf("%s: logged %q and answered %q, want %q", c.response, got, answer, c.want)
		}
	}
}

// late is input that starts only after a prompt's hook would have given up.
type late struct{}

func (late) Read([]byte) (int, error) {
	time.Sleep(500 * time.Millisecond)
	return 0, io.EOF
}

func TestALargeBatchThatComesLateIsLoggedAndAnswered(t *testing.T) {
	log := filepath.Join(t.TempDir(), hook.LogName)
	input := `{"command":"a","description":"` + strings.Repeat("x", 9<<20) + `"}`
	batch := batchOf(t, "Bash", input, "Permission to use Bash with command a has been denied.")
	answer := run(t, io.MultiReader(late{}, strings.NewReader(batch)), flags(hook.PostToolBatch, log)...)
	if lines := records(t, log); answer == "" || len(lines) != 1 || lines[0].Input != "a" {
		t.Errorf("answered %q and logged %+v", answer, lines)
	}
}
