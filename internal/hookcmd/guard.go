package hookcmd

import (
	"slices"
	"strings"

	"fleet/internal/hook"
)

// GuardTimeoutSeconds is longer than the other handlers' timeout, because Claude
// Code lets a call go ahead when a PreToolUse hook times out.
const GuardTimeoutSeconds = 30

// Events returns the events that h is registered for.
func (h Hook) Events() []hook.Event {
	if h.Guard {
		return append(slices.Clip(hook.Events), hook.PreToolUse)
	}
	return hook.Events
}

// guardLine is [Hook.Line] for PreToolUse. If the program gives neither of the
// guard's answers, grep reads the mode in its place. So a program that is missing,
// or is older than the guard, neither opens a mode nor stops calls in dontAsk.
func (h Hook) guardLine() string {
	openMode := `"permission_mode": *"(` + strings.Join(hook.OpenModes, "|") + `)"`
	refusal := hook.Objection{Message: BrokenMessage}.Answer()
	return "a=$(" + h.call(hook.PreToolUse) + `) || a=; case $a in ` + Quote(hook.NoObjection) + `|*'"permissionDecision":"deny"'*) ;; ` +
		`*) a=$(grep -E ` + Quote(openMode) + ` >/dev/null && printf %s ` + Quote(refusal) + `);; esac; printf '%s\n' "$a"`
}
