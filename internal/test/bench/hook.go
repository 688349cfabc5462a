package main

import (
	"path/filepath"
	"strings"

	"fleet/internal/hook"
	"fleet/internal/hook/hookcmd"
)

func (b *bench) hook() {
	for _, c := range []struct {
		measure     string
		event       hook.Event
		input, want string
	}{
		{
			"Hook, a denial and its log line", hook.PermissionRequest,
			`{"session_id":"s","cwd":"/r","permission_mode":"default","tool_name":"Bash","tool_input":{"command":"ls /etc"}}`, `"deny"`,
		},
		{
			"Hook, a batch with no refusal", hook.PostToolBatch,
			`{"tool_calls":[{"tool_name":"Read","tool_input":{"file_path":"/r/a"},"tool_response":"` + strings.Repeat("text ", 2000) + `"}]}`, "\n",
		},
		{
			"The guard, a call in dontAsk", hook.PreToolUse,
			`{"session_id":"s","cwd":"/r","permission_mode":"dontAsk","tool_name":"Bash","tool_input":{"command":"go test ./..."}}`, "",
		},
	} {
		behindTheLine := func(program string) contender {
			h := hookcmd.Hook{Program: b.program(program), Log: filepath.Join(b.dir, "hook", hook.LogName), Role: "docs", Message: "No."}
			return func(int) float64 {
				cmd := b.command("sh", "-c", h.Line(c.event))
				cmd.Stdin = strings.NewReader(c.input)
				return output(cmd, c.want)
			}
		}
		r := inTurn(2001, nil, behindTheLine("fleet-hook"), behindTheLine("empty"))
		b.ratio(c.measure, r[0], r[1], "an empty Go program", 1.3)
	}
}
