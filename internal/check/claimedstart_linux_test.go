package check_test

import (
	"strings"
	"testing"

	"fleet/internal/check"
	"fleet/internal/verify/probe"
	"fleet/internal/verify/probe/probetest"
)

// opening is a fleet, and what a start on a terminal comes to in role a.
type opening struct {
	setup
	code check.Code
	// dialog is a part of the dialog that holds the start, or "" if none does.
	dialog string
}

func TestBuildsAgreeOnWhatHoldsAStart(t *testing.T) {
	t.Parallel()
	servers := func(names ...string) string {
		return `{"mcpServers": {"` + strings.Join(names, `": {"command": "true"}, "`) + `": {"command": "true"}}}`
	}
	decided := `echo '{"projects": {"ROOT/fleet": {"hasTrustDialogAccepted": true,
		"enabledMcpjsonServers": ["c"], "disabledMcpjsonServers": ["d"]}}}' > config/.claude.json`
	for name, o := range map[string]opening{
		"nothing trusted":       {setup{after: trusting("ROOT/other")}, check.Untrusted, "I trust this"},
		"above the repository":  {setup{git: true, after: trusting("ROOT")}, check.Untrusted, "I trust this"},
		"above an allow":        {setup{defaults: "allow: [Bash(touch x)]", after: trusting("ROOT/fleet")}, check.Untrusted, "I trust this"},
		"above a directory":     {setup{defaults: "directories: [ROOT/bin]", after: trusting("ROOT/fleet")}, check.Untrusted, "I trust this"},
		"above no grant":        {setup{after: trusting("ROOT/fleet")}, check.Untrusted, ""},
		"inside the repository": {setup{git: true, after: trustOnly}, check.Untrusted, ""},

		"own servers":     {with(roleDir+".mcp.json", servers("a", "b")), check.MCPUnapproved, "2 new MCP servers"},
		"parent's server": {setup{git: true, files: files{".mcp.json": servers("db")}}, check.MCPUnapproved, "in this project: db"},
		"servers decided": {setup{
			git: true, defaults: "settings: {enabledMcpjsonServers: [a], disabledMcpjsonServers: [b]}",
			files: files{".mcp.json": servers("a", "b", "c", "d")}, after: decided,
		}, "", ""},
		"servers all approved": {setup{files: files{".mcp.json": servers("db"), user: `{"enableAllProjectMcpServers": true}`}}, check.MCPUnlisted, ""},

		"manifest's rule": {setup{defaults: "deny: [bash(x)]"}, check.SkippedRule, `"bash(x)" was skipped`},
		"user's rule":     {with(user, `{"permissions": {"allow": ["mcp__*"]}}`), check.RuleDialog, `"mcp__*" was skipped`},
		"ask rule":        {with(own, `{"permissions": {"ask": ["Bash(rm"]}}`), check.RuleDialog, `"Bash(rm" was skipped`},
		"dead but loaded": {with(user, `{"permissions": {"deny": ["Write(/x)", "Bash(a:* b)", "Bash(command:x)", "Bahs", "Bash (touch x)"]}}`), "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			probetest.Each(t, o.put)
		})
	}
}

func (o opening) put(t *testing.T, build probetest.Build) {
	f := o.build(t)
	found, _ := f.check()
	if (o.code == "") != (len(found) == 0) {
		t.Errorf("check gives %+v, want %q", found, o.code)
	}
	for _, one := range found {
		warns := strings.Contains(one.Message, "start waits") || one.Code == check.SkippedRule
		if one.Code != o.code || warns != (o.dialog != "") {
			t.Errorf("check gives %+v, want %q and the dialog %q", one, o.code, o.dialog)
		}
	}
	outcome, dialog := probetest.TryOnTerminal(t, claim{}.launch(f, build), probe.Bash("echo begun"))
	if !strings.Contains(dialog, o.dialog) || o.dialog == "" && (dialog != "" || verdictOf(outcome) != runs) {
		t.Errorf("the start comes to %+v and the dialog %q, want the dialog %q", outcome, dialog, o.dialog)
	}
}
