package claude_test

import (
	"strings"
	"testing"

	"fleet/internal/claude"
	"fleet/internal/policy"
)

func TestALaunchersSettingsAreKeptRefusedOrKnownToBeHarmless(t *testing.T) {
	t.Parallel()
	for _, row := range []struct {
		settings string
		confined bool
		// refusal is a part of the error, or "" if the role starts.
		refusal    string
		wantDenies bool
	}{
		{settings: `{"model":"m","permissions":{"allow":["Bash"],"defaultMode":"acceptEdits"}}`},
		{settings: `{"hooks":{"Stop":[{}],"PreToolUse":[]},"env":{},"enabledPlugins":{"a@b":true}}`},
		{settings: `{"permissions":{"ask":["Edit"]}}`, wantDenies: true},
		{settings: `{"env":{"CLAUDE_CODE_RESTRICTED":1}}`, wantDenies: true},
		{settings: `{"env":{"OWN":"same"}}`},
		{settings: `{"env":{"OWN":"other"}}`, refusal: "env.OWN"},
		{settings: `{"env":{"CLAUDE_CODE_SUBPROCESS_ENV_SCRUB":"1"}}`, refusal: "hides credentials"},
		{settings: `{"env":{"CLAUDE_CODE_SUBPROCESS_ENV_SCRUB":"1"}}`, confined: true},
		{settings: `{"permissions":{"defaultMode":"plan"}}`, refusal: "from making changes"},
		{settings: `{"permissions":{"deny":"Bash"}}`, refusal: "permissions.deny"},
		{settings: `{"permissions":{"blockReadsOutsideWorkingDirectories":true}}`, refusal: "blockReads"},
		{settings: `{"deniedMcpServers":[{"serverName":"a"}]}`, refusal: "deniedMcpServers"},
		{settings: `{"allowedMcpServers":[]}`, refusal: "allowedMcpServers"},
		{settings: `{"disableSkillShellExecution":true}`, refusal: "disableSkillShellExecution"},
		{settings: `{"enabledPlugins":{"a@b":false}}`, refusal: "enabledPlugins.a@b"},
		{settings: `{"aKeyOfALaterBuild":true}`, refusal: "aKeyOfALaterBuild"},
		{settings: `{"hooks":{"UserPromptSubmit":[{}]}}`, refusal: "UserPromptSubmit hook"},
		{settings: `{"sandbox":{"enabled":false,"failIfUnavailable":true}}`},
		{settings: `{"sandbox":{"enabled":true}}`, refusal: "turns the sandbox on"},
		{settings: `{"sandbox":{"enabled":true,"network":{"allowLocalBinding":false}}}`, confined: true},
		{settings: `{"sandbox":{"filesystem":{"denyRead":["/a"]}}}`, confined: true, refusal: "denyRead"},
		{settings: `{"sandbox":{"network":{"covers":"everything"}}}`, confined: true, refusal: "covers"},
		{settings: `{"sandbox":{"network":{"httpProxyPort":1}}}`, confined: true, refusal: "httpProxyPort"},
	} {
		launch := claude.Launch{Role: &policy.Role{Name: "a"}}
		launch.Policy.Settings = []policy.Setting{{Path: []string{"env", "OWN"}, Value: []byte(`"same"`)}}
		if row.confined {
			launch.Policy.Confine = &policy.Confinement{}
		}
		err := launch.KeepSettings("--settings", row.settings)
		if (err != nil) != (row.refusal != "") || (err != nil && !strings.Contains(err.Error(), row.refusal)) {
			t.Errorf("%+v: got %v", row, err)
		}
		if hasDenies := len(launch.Args.Denies) > 0; hasDenies != row.wantDenies {
			t.Errorf("%+v: got the denies %v", row, launch.Args.Denies)
		}
	}
}
