package check_test

import "fleet/internal/check"

var serversAndSources = []planted{
	{
		code:     check.ServerMissing,
		says:     []string{"manifest.yaml:", "server db"},
		fault:    setup{role: "servers: {db: {command: [ROOT/bin/gone]}}"},
		nearMiss: setup{role: "servers: {db: {command: [sh]}}, settings: {enableAllProjectMcpServers: true}"},
	},
	{
		code:     check.AgentMode,
		says:     []string{"fleet/shared/e.md:3"},
		fault:    setup{role: "agents: [shared/e.md]", files: files{"fleet/shared/e.md": "\uFEFF" + editor}},
		nearMiss: setup{role: "agents: [shared/e.md]", files: files{"fleet/shared/e.md": markdown("name: e")}},
	},
	{
		code:     check.ServerMissing,
		says:     []string{"warning", ".mcp.json:1", "server db", "no-such-program"},
		fault:    withOwnServer(`"command": "no-such-program"`),
		nearMiss: withOwnServer(`"command": "${ONLY_THE_LAUNCHER_HAS_IT}/db"`),
	},
	{
		code:     check.ServerMissing,
		says:     []string{"./CLAUDE.md.gone"},
		fault:    withOwnServer(`"command": "./CLAUDE.md.gone"`),
		nearMiss: withOwnServer(`"command": "../../../bin/fleet-hook"`),
	},
	{
		code:     check.ServerMissing,
		says:     []string{"program sh is"},
		fault:    withOwnServer(`"command": "sh", "env": {"PATH": "ROOT/bin"}`),
		nearMiss: withOwnServer(`"command": "fleet-hook", "env": {"PATH": "${NOT_SET:-ROOT/bin}"}`),
	},
}

// withOwnServer gives the role an approved server that it keeps by hand.
func withOwnServer(members string) setup {
	return setup{
		role:  "settings: {enabledMcpjsonServers: [db]}",
		files: files{roleDir + ".mcp.json": `{"mcpServers": {"db": {` + members + `}}}`},
	}
}
