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
	claims := map[string]claim{
		"allow": {
			setup: setup{files: files{managed: allowsTouch("main"), dropIn: allowsTouch("in"), dropIn + ".off": allowsTouch("not")}},
			codes: codes(check.OutsideAllow), steps: []step{bash("touch main", runs), bash("touch in", runs), bash("touch not", refused)},
		},
		"mode":       {setup: with(managed, `{"permissions": {"defaultMode": "acceptEdits"}}`), codes: codes(check.OutsideMode), steps: []step{guarded("f")}},
		"hooks off":  hooksOff(managed, `{"disableAllHooks": true}`, ""),
		"hooks only": hooksOff(dropIn, `{"allowManagedHooksOnly": true}`, ""),
		"wrong type": hooksOff(managed, `{"allowManagedHooksOnly": "true", "model": 5}`, ""),
		"plugins only": {
			setup: setup{files: files{managed: `{"strictPluginOnlyCustomization": true}`, local: `{"permissions": {"defaultMode": "default"}}`}},
			codes: codes(check.HooksDisabled, check.OutsideMode), steps: []step{bash("touch x", waits)},
		},
		"plugins only for hooks": {
			setup: setup{files: files{managed: `{"strictPluginOnlyCustomization": ["hooks"]}`, local: `{"permissions": {"defaultMode": "default"}}`}},
			codes: codes(check.HooksDisabled, check.OutsideMode), steps: []step{bash("touch x", waits)},
		},
		"anchor": {
			setup: setup{defaults: "allow: [Read(/**)]", files: files{managed: `{"permissions": {"allow": ["Read(/docs/**)", "Edit(/docs/**)"]}}`, "managed/docs/f": "x"}},
			codes: codes(check.OutsideAllow), steps: []step{write("docs/f", runs), write("f", refused), read("ROOT/managed/docs/f", refused)},
		},
		"env":   envOff(managed, "CLAUDE_CODE_SAFE_MODE", waits, check.HooksDisabled),
		"agent": {setup: with("managed/.claude/agents/e.md", editor), codes: codes(check.AgentMode), steps: []step{guarded("f").by("editor")}},
		"rules only": {
			setup: setup{role: "allow: [Bash(touch x)], deny: [Read(f)]", files: files{managed: `{"allowManagedPermissionRulesOnly": true}`, roleDir + "f": "x"}},
			codes: codes(check.RulesDisabled), steps: []step{bash("touch x", refused), read("f", runs)},
		},
	}
	for name, c := range claims {
		c.wrap = []string{"unshare", "-rm", "sh", "-ec", `mount -t tmpfs none /etc; ln -s "$0" /etc/claude-code; exec "$@"`, "ROOT/managed"}
		claims[name] = c
	}
	putToBuilds(t, claims)
}
