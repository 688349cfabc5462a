package check_test

import (
	"strings"
	"testing"

	"fleet/internal/check"
)

func TestBuildsTakeNoAnswerFromAnAsyncHook(t *testing.T) {
	t.Parallel()
	// The comment sets the two commands apart, since a build runs equal ones once.
	marked := func(settings, key, value string) string {
		return strings.NewReplacer(`"type"`, `"`+key+`": `+value+`, "type"`, `'"}`, `' # `+key+`"}`).Replace(settings)
	}
	both := func(settings, value string) files {
		return files{user: marked(settings, "async", value), local: marked(settings, "asyncRewake", value), dotClaude + "agents/a.md": asker}
	}
	rival := answering("PermissionRequest", `"decision": {"behavior": "allow"}`)
	putToBuilds(t, map[string]claim{
		"before the call": {setup: setup{files: both(allowingHook, "true")}, codes: codes(check.AgentPrompts), steps: []step{write("f", refused)}},
		"not async":       {setup: setup{files: both(allowingHook, "false")}, codes: codes(check.AgentPrompts, check.PreToolHook), steps: []step{write("f", runs)}},
		"at the prompt": {
			// fleet's hook is held up, so that an answer that counted would come first.
			setup: setup{files: both(rival, "true"), after: holdUpHook(1)},
			codes: codes(check.AgentPrompts), steps: []step{write("f", refused).by("asker")},
		},
	})
}
