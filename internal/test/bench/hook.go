package main

import (
	"path/filepath"
	"strings"

	"fleet/internal/hook"
	"fleet/internal/hook/hookcmd"
)

// hookCase is one event that is put to the hook, with a part of the answer that it must give.
type hookCase struct {
	measure string
	event   hook.Event
	input   string
	want    string
	target  float64
}

var hookCases = []hookCase{
	{
		measure: "Hook, a denial and its log line",
		event:   hook.PermissionRequest,
		input: `{"session_id":"s","cwd":"/r","permission_mode":"default",` +
			`"tool_name":"Bash","tool_input":{"command":"ls /etc"}}`,
		want:   `"deny"`,
		target: 1.4,
	},
	{
		measure: "Hook, a batch with no refusal",
		event:   hook.PostToolBatch,
		input: `{"tool_calls":[{"tool_name":"Read","tool_input":{"file_path":"/r/a"},` +
			`"tool_response":"` + strings.Repeat("text ", 2000) + `"}]}`,
		want:   "\n",
		target: 1.3,
	},
	{
		measure: "The guard, a call in dontAsk",
		event:   hook.PreToolUse,
		input: `{"session_id":"s","cwd":"/r","permission_mode":"dontAsk",` +
			`"tool_name":"Bash","tool_input":{"command":"go test ./..."}}`,
		target: 1.3,
	},
}

func (b *bench) hook() {
	for _, c := range hookCases {
		results := inTurn(2001, nil, b.behindHookLine("fleet-hook", c), b.behindHookLine("empty", c))
		b.ratio(c.measure, results[0], results[1], "an empty Go program", c.target)
	}
}

// behindHookLine returns a contender that starts a program through the shell line that sync registers.
func (b *bench) behindHookLine(program string, c hookCase) contender {
	registered := hookcmd.Hook{
		Program: b.program(program),
		Log:     filepath.Join(b.dir, "hook", hook.LogName),
		Role:    "docs",
		Message: "No.",
	}
	return func(int) float64 {
		cmd := b.command("sh", "-c", registered.Line(c.event))
		cmd.Stdin = strings.NewReader(c.input)
		return output(cmd, c.want)
	}
}
