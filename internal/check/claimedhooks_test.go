package check_test

import (
	"strings"

	"fleet/internal/check"
)

// asyncHookClaims show that a build takes no answer from an async hook.
func asyncHookClaims() []claim {
	// The comment sets the two commands apart, since a build runs equal ones once.
	marked := func(settings, key, value string) string {
		return strings.NewReplacer(`"type"`, `"`+key+`": `+value+`, "type"`, `'"}`, `' # `+key+`"}`).Replace(settings)
	}
	both := func(settings, value string) files {
		return files{
			userSettings:              marked(settings, "async", value),
			localSettings:             marked(settings, "asyncRewake", value),
			dotClaude + "agents/a.md": promptingAgent,
		}
	}
	rival := answering("PermissionRequest", `"decision": {"behavior": "allow"}`)
	return []claim{
		{
			name:  "async before the call",
			setup: setup{files: both(allowingHook, "true")},
			codes: codes(check.AgentPrompts),
			steps: []step{write("f", refused)},
		},
		{
			name:  "not async",
			setup: setup{files: both(allowingHook, "false")},
			codes: codes(check.AgentPrompts, check.PreToolHook),
			steps: []step{write("f", runs)},
		},
		{
			name: "async at the prompt",
			// fleet's hook is held up, so that an answer that counted would come first.
			setup: setup{files: both(rival, "true"), after: holdUpHook(1)},
			codes: codes(check.AgentPrompts),
			steps: []step{write("f", refused).by("asker")},
		},
	}
}
