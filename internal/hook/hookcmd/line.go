// Package hookcmd is the shell line that registers fleet-hook in a settings
// file: writing it, knowing it again, and trying it.
package hookcmd

import (
	"encoding/json"
	"strings"

	"fleet/internal/hook"
	"fleet/internal/jsonedit"
	"fleet/internal/policy"
	"fleet/internal/rule"
)

const (
	// ProgramName is the file name that the hook is installed under.
	ProgramName = "fleet-hook"

	// PluginRoot in a command makes Claude Code skip the handler, fallback and all.
	PluginRoot = "${CLAUDE_PLUGIN_ROOT}"

	// BrokenMessage is what an agent hears when the fallback answers.
	BrokenMessage = "This call was refused. The fleet-hook program is missing or broken; " +
		"the operator can run fleet check."

	timeoutSeconds = 5
)

// Hook is fleet-hook as one role calls it.
type Hook struct {
	// Program and Log are absolute paths.
	Program string `json:"program"`
	Log     string `json:"log"`
	Role    string `json:"role"`
	Message string `json:"message"`
	// Denies is what [EncodeDenies] returns. Only the line for PostToolBatch has it.
	Denies string `json:"denies,omitempty"`
	// Guard means that the hook also guards the mode. It is not part of any line.
	Guard bool `json:"guard,omitempty"`
}

// Handler is an entry of a settings file's hooks.
type Handler struct {
	Type      string `json:"type"`
	Command   string `json:"command"`
	Timeout   int    `json:"timeout"`
	OnFailure string `json:"onFailure,omitempty"`
}

// Handler returns the entry that registers h for event.
func (h Hook) Handler(event hook.Event) Handler {
	handler := Handler{Type: "command", Command: h.Line(event), Timeout: timeoutSeconds}
	if event == hook.PermissionRequest {
		handler.OnFailure = "block"
	}
	if event == hook.PreToolUse {
		handler.Timeout = guardTimeoutSeconds
	}
	return handler
}

var fallbacks = map[hook.Event]string{
	hook.PermissionRequest: hook.Answer(hook.PermissionRequest, BrokenMessage),
	hook.Elicitation:       hook.Answer(hook.Elicitation, ""),
}

// Line returns the command for event. The shell holds the answer back until the
// program has exited well, and prints a fallback otherwise, so that exactly one
// answer comes out even if the program is missing, empty or crashes.
func (h Hook) Line(event hook.Event) string {
	if event == hook.PreToolUse {
		return h.guardLine()
	}
	return "a=$(" + h.call(event) + `) && [ -n "$a" ] || a=` + Quote(fallbacks[event]) + `; printf '%s\n' "$a"`
}

// call returns the program with its arguments for event.
func (h Hook) call(event hook.Event) string {
	text := Quote(h.Program) + " --event " + string(event) + " --role " + Quote(h.Role) +
		" --log " + Quote(h.Log) + " --message " + Quote(h.Message)
	if event == hook.PostToolBatch && h.Denies != "" {
		text += " --denies " + Quote(h.Denies)
	}
	return text
}

// MaxDenies is the most bytes that [EncodeDenies] may give, since a line is one argument of sh -c.
const MaxDenies = 24 << 10

// EncodeDenies returns the role's denies that have a reason, with the "!" rules that
// narrow them, or "" if there are none.
func EncodeDenies(role *policy.Role) string {
	var denies []hook.Deny
	for _, entry := range role.Entries.Deny {
		r := entry.Value
		if why := entry.Origin.Why; why != "" || (denies != nil && r.CarvesOut()) {
			denies = append(denies, hook.Deny{Rule: r, Why: why})
		}
	}
	if denies == nil {
		return ""
	}
	return string(jsonedit.Encode(denies))
}

// Quote makes s one word of a POSIX shell. Single quotes carry newlines, which
// syntax.Quote refuses for POSIX.
func Quote(s string) string {
	s = strings.ReplaceAll(s, `'`, `'\''`)
	// Claude Code replaces some ${NAME} even inside quotes, so none is left whole.
	return "'" + strings.ReplaceAll(s, `${`, `$''{`) + "'"
}

// Reasons returns the reason of each deny that h carries.
func (h Hook) Reasons() map[rule.Rule]string {
	var denies []hook.Deny
	_ = json.Unmarshal([]byte(h.Denies), &denies) // Most hooks carry none.
	reasons := map[rule.Rule]string{}
	for _, deny := range denies {
		reasons[deny.Rule] = deny.Why
	}
	return reasons
}
