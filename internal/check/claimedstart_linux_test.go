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
	name string
	// code is the one code that check gives, or "" if it gives none.
	code check.Code
	// dialog is a part of the dialog that holds the start, or "" if none does.
	dialog string
}

// mcpFile returns the text of an .mcp.json with these servers.
func mcpFile(names ...string) string {
	return `{"mcpServers": {"` + strings.Join(names, `": {"command": "true"}, "`) + `": {"command": "true"}}}`
}

const (
	trustDialog   = "I trust this"
	decideServers = `echo '{"projects": {"ROOT/fleet": {"hasTrustDialogAccepted": true,
		"enabledMcpjsonServers": ["c"], "disabledMcpjsonServers": ["d"]}}}' > config/.claude.json`
	deadDenies = `["Write(/x)", "Bash(a:* b)", "Bash(command:x)", "Bahs", "Bash (touch x)"]`
)

// openings holds the cases of each start. Those that share one have the same dialog, or none.
var openings = [][]opening{
	{{
		name:   "nothing trusted",
		setup:  setup{after: trusting("ROOT/other")},
		code:   check.Untrusted,
		dialog: trustDialog,
	}},
	{{
		name:   "above the repository",
		setup:  setup{git: true, after: trusting("ROOT")},
		code:   check.Untrusted,
		dialog: trustDialog,
	}},
	{{
		name:   "above an allow",
		setup:  setup{defaults: "allow: [Bash(touch x)]", after: trusting("ROOT/fleet")},
		code:   check.Untrusted,
		dialog: trustDialog,
	}},
	{{
		name:   "above a directory",
		setup:  setup{defaults: "directories: [ROOT/bin]", after: trusting("ROOT/fleet")},
		code:   check.Untrusted,
		dialog: trustDialog,
	}},
	{{
		name:  "above no grant",
		setup: setup{after: trusting("ROOT/fleet")},
		code:  check.Untrusted,
	}},
	{{
		name:  "inside the repository",
		setup: setup{git: true, after: trustRoleFoldersOnly},
		code:  check.Untrusted,
	}},
	{{
		name:   "own servers",
		setup:  withFile(roleDir+".mcp.json", mcpFile("a", "b")),
		code:   check.MCPUnapproved,
		dialog: "2 new MCP servers",
	}},
	{{
		name:   "parent's server",
		setup:  setup{git: true, files: files{".mcp.json": mcpFile("db")}},
		code:   check.MCPUnapproved,
		dialog: "in this project: db",
	}},
	{{
		name: "servers decided",
		setup: setup{
			git:      true,
			defaults: "settings: {enabledMcpjsonServers: [a], disabledMcpjsonServers: [b]}",
			files:    files{".mcp.json": mcpFile("a", "b", "c", "d")},
			after:    decideServers,
		},
	}},
	{
		{
			name: "servers all approved",
			setup: setup{
				files: files{".mcp.json": mcpFile("db"), userSettings: `{"enableAllProjectMcpServers": true}`},
			},
			code: check.MCPUnlisted,
		},
		{
			name:  "dead but loaded",
			setup: withFile(userSettings, `{"permissions": {"deny": `+deadDenies+`}}`),
		},
	},
	{
		{
			name:   "manifest's rule",
			setup:  setup{defaults: "deny: [bash(x)]"},
			code:   check.SkippedRule,
			dialog: `"bash(x)" was skipped`,
		},
		{
			name:   "user's rule",
			setup:  withFile(userSettings, `{"permissions": {"allow": ["mcp__*"]}}`),
			code:   check.RuleDialog,
			dialog: `"mcp__*" was skipped`,
		},
		{
			name:   "ask rule",
			setup:  withFile(ownSettings, `{"permissions": {"ask": ["Bash(rm"]}}`),
			code:   check.RuleDialog,
			dialog: `"Bash(rm" was skipped`,
		},
	},
}

func TestBuildsAgreeOnWhatHoldsAStart(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("needs a real Claude Code build, which -short leaves out")
	}
	for _, group := range openings {
		t.Run(group[0].name, func(t *testing.T) {
			t.Parallel()
			var merged setup
			for _, o := range group {
				o.requireFindings(t)
				merged = merged.merge(t, o.setup)
			}
			probetest.Each(t, func(t *testing.T, build probetest.Build) {
				launch := claim{}.launch(merged.build(t), build)
				outcome, dialog := probetest.TryOnTerminal(t, launch, probe.Bash("echo begun"))
				for _, o := range group {
					o.requireStart(t, outcome, dialog)
				}
			})
		})
	}
}

func (o opening) requireFindings(t *testing.T) {
	t.Helper()
	found, _ := o.build(t).check()
	if (o.code == "") != (len(found) == 0) {
		t.Errorf("%s: check gives %+v, want %q", o.name, found, o.code)
	}
	for _, one := range found {
		warns := strings.Contains(one.Message, "start waits") || one.Code == check.SkippedRule
		if one.Code != o.code || warns != (o.dialog != "") {
			t.Errorf("%s: check gives %+v, want %q and the dialog %q", o.name, one, o.code, o.dialog)
		}
	}
}

func (o opening) requireStart(t *testing.T, outcome probe.Outcome, dialog string) {
	t.Helper()
	began := dialog == "" && verdictOf(outcome) == runs
	if !strings.Contains(dialog, o.dialog) || began != (o.dialog == "") {
		t.Errorf("%s: the start comes to %+v and the dialog %q, want the dialog %q", o.name, outcome, dialog, o.dialog)
	}
}
