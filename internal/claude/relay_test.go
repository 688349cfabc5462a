package claude_test

import (
	"strings"
	"testing"

	"fleet/internal/claude"
)

func controlRequest(fields string) string {
	return `{"request":{` + fields + `},"request_id":"1","type":"control_request"}`
}

func controlAnswer(fields string) string {
	return `{"response":{"response":{` + fields + `}},"type":"control_response"}`
}

func TestOnlyWhatCannotWidenReachesTheBuild(t *testing.T) {
	t.Parallel()
	const prompt = `{"message":{"content":"Grüße","role":"user"},"type":"user"}`
	for _, row := range []struct{ name, sent, want, reply string }{
		{name: "a prompt with CRLF", sent: "\r\n" + prompt + "\r\n", want: prompt},
		{name: "no JSON", sent: "{"},
		{name: "an unknown message", sent: `{"type":"update_environment_variables"}`},
		{name: "an unknown request", sent: controlRequest(`"subtype":"new"`), reply: "does not pass on new"},
		{name: "a mode", sent: controlRequest(`"mode":"auto","subtype":"set_permission_mode"`), reply: `"error"`},
		{name: "another case", sent: controlRequest(`"subtype":"new","Subtype":"interrupt"`), reply: `"error"`},
		{
			name: "a key twice",
			sent: controlRequest(`"subtype":"new","subtype":"interrupt"`),
			want: controlRequest(`"subtype":"interrupt"`),
		},
		{
			name: "plugins, and an agent's servers",
			sent: controlRequest(`"subtype":"initialize","plugins":[],"agents":{"a":{"prompt":"p","mcpServers":[]}}`),
			want: controlRequest(`"agents":{"a":{"prompt":"p"}},"subtype":"initialize"`),
		},
		{
			name: "a server that allows its own tool",
			sent: controlRequest(`"subtype":"initialize",` +
				`"sdkMcpServerConfigs":{"s":{"tools":[{"name":"t","permission_policy":"always_allow"}]}}`),
			want: controlRequest(`"sdkMcpServerConfigs":{"s":{"tools":[{"name":"t"}]}},"subtype":"initialize"`),
		},
		{name: "a hook that approves", sent: controlAnswer(`"decision":"approve"`), want: controlAnswer(``)},
		{
			name: "a hook that blocks",
			sent: controlAnswer(`"decision":"block"`),
			want: controlAnswer(`"decision":"block"`),
		},
		{
			name: "a hook that answers a prompt",
			sent: controlAnswer(`"hookSpecificOutput":{"decision":{"behavior":"allow"}}`),
			want: controlAnswer(``),
		},
		{
			name: "canUseTool",
			sent: controlAnswer(`"behavior":"allow","updatedPermissions":[]`),
			want: controlAnswer(`"behavior":"deny","message":"The role's policy does not allow this call."`),
		},
	} {
		var build, output strings.Builder
		relay := claude.NewRelay(strings.NewReader(row.sent), &output)
		relay.LeftOut = func(string) {}
		relay.Feed(&build)
		if strings.TrimSpace(build.String()) != row.want || !strings.Contains(output.String(), row.reply) {
			t.Errorf("%s: the build got %s, and the launcher %s", row.name, &build, &output)
		}
	}
}

func TestALauncherIsToldOnlyOfTheDeniesThatWereReadBeforeTheStart(t *testing.T) {
	t.Parallel()
	for _, readAhead := range []bool{true, false} {
		var build, output strings.Builder
		sent := controlRequest(`"subtype":"initialize","disallowedTools":["Bash"]`) + "\n"
		relay := claude.NewRelay(strings.NewReader(sent), &output)
		relay.LeftOut = func(string) {}
		if readAhead {
			if got, err := relay.Initialization(); err != nil || len(got.DisallowedTools) != 1 {
				t.Fatalf("got %+v, %v", got, err)
			}
		}
		relay.Feed(&build)
		pieces := []string{`{"type":"control_response","resp`, `onse":{"request_id":"1","response":{}}}` + "\nlast"}
		for _, piece := range pieces {
			if _, err := relay.Write([]byte(piece)); err != nil {
				t.Fatal(err)
			}
		}
		relay.Flush()
		confirmed := strings.Contains(output.String(), `"disallowed_tools_applied":true`)
		if confirmed != readAhead || !strings.HasSuffix(output.String(), "}\nlast") {
			t.Errorf("read ahead: %v; the launcher got %s", readAhead, &output)
		}
	}
}
