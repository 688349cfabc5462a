//go:build linux && namespaces

package check_test

import (
	"testing"

	"fleet/internal/check"
)

// A build reads managed settings from /etc alone, so these claims give it an /etc of
// its own. That takes user namespaces, which many systems forbid; hence the tag.
func TestBuildsAgreeOnManagedSettings(t *testing.T) {
	t.Parallel()
	claims := []claim{
		{
			name: "allow",
			setup: setup{
				files: files{
					managedSettings: allowsTouch("main"),
					dropIn:          allowsTouch("in"),
					dropIn + ".off": allowsTouch("not"),
				},
			},
			codes: codes(check.OutsideAllow),
			steps: []step{bash("touch main", runs), bash("touch in", runs), bash("touch not", refused)},
		},
		{
			name:  "mode",
			setup: withFile(managedSettings, `{"permissions": {"defaultMode": "acceptEdits"}}`),
			codes: codes(check.OutsideMode),
			steps: []step{guarded("f")},
		},
		hooksOff("hooks off", managedSettings, `{"disableAllHooks": true}`, ""),
		hooksOff("hooks only", dropIn, `{"allowManagedHooksOnly": true}`, ""),
		hooksOff("wrong type", managedSettings, `{"allowManagedHooksOnly": "true", "model": 5}`, ""),
		{
			name: "plugins only",
			setup: setup{
				files: files{
					managedSettings: `{"strictPluginOnlyCustomization": true}`,
					localSettings:   `{"permissions": {"defaultMode": "default"}}`,
				},
			},
			codes: codes(check.HooksDisabled, check.OutsideMode),
			steps: []step{bash("touch x", waits)},
		},
		{
			name: "plugins only for hooks",
			setup: setup{
				files: files{
					managedSettings: `{"strictPluginOnlyCustomization": ["hooks"]}`,
					localSettings:   `{"permissions": {"defaultMode": "default"}}`,
				},
			},
			codes: codes(check.HooksDisabled, check.OutsideMode),
			steps: []step{bash("touch x", waits)},
		},
		{
			name: "anchor",
			setup: setup{
				defaults: "allow: [Read(/**)]",
				files: files{
					managedSettings:  `{"permissions": {"allow": ["Read(/docs/**)", "Edit(/docs/**)"]}}`,
					"managed/docs/f": "x",
				},
			},
			codes: codes(check.OutsideAllow),
			steps: []step{write("docs/f", runs), write("f", refused), read("ROOT/managed/docs/f", refused)},
		},
		envOff("env", managedSettings, "CLAUDE_CODE_SAFE_MODE", waits, check.HooksDisabled),
		{
			name:  "agent",
			setup: withFile("managed/.claude/agents/e.md", editor),
			codes: codes(check.AgentMode),
			steps: []step{guarded("f").by("editor")},
		},
		{
			name: "rules only",
			setup: setup{
				role:  "allow: [Bash(touch x)], deny: [Read(f)]",
				files: files{managedSettings: `{"allowManagedPermissionRulesOnly": true}`, roleDir + "f": "x"},
			},
			codes: codes(check.RulesDisabled),
			steps: []step{bash("touch x", refused), read("f", runs)},
		},
	}
	const privateEtc = `mount -t tmpfs none /etc; ln -s "$0" /etc/claude-code; exec "$@"`
	for i := range claims {
		claims[i].wrap = []string{"unshare", "-rm", "sh", "-ec", privateEtc, "ROOT/managed"}
	}
	putToBuilds(t, claims, [][]string{{"allow", "anchor", "agent"}})
}
