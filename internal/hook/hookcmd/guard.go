package hookcmd

import (
	"slices"
	"strings"

	"fleet/internal/hook"
)

// guardTimeoutSeconds is longer than the other handlers' timeout, because Claude
// Code lets a call go ahead when a PreToolUse hook times out.
const guardTimeoutSeconds = 30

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
	refusal := hook.RefuseCall(BrokenMessage, false)
	ask := "a=$(" + h.call(hook.PreToolUse) + ") || a=; "
	knownAnswers := Quote(hook.NoObjection) + `|*'"permissionDecision":"deny"'*`
	fallback := "a=$(grep -E " + Quote(openMode) + " >/dev/null && printf %s " + Quote(refusal) + ")"
	return ask + "case $a in " + knownAnswers + ") ;; *) " + fallback + `;; esac; printf '%s\n' "$a"`
}

// RevocationHandler returns the handler for PreToolUse that ends a run once the file at
// path is gone. The program only logs that, so the run ends even if the program is broken.
func (h Hook) RevocationHandler(path string) Handler {
	passUnlessRevoked := "[ -e " + Quote(path) + " ] && exec cat >/dev/null; "
	logRefusal := h.call(hook.PreToolUse) + " --revoked true >/dev/null; "
	endRun := `printf '%s\n' ` + Quote(hook.RefuseCall(hook.RevokedMessage, true))
	return Handler{Type: "command", Command: passUnlessRevoked + logRefusal + endRun, Timeout: guardTimeoutSeconds}
}

// AppendHandler returns a handler that appends its input to the file at path.
func AppendHandler(path string) Handler {
	return Handler{Type: "command", Command: "umask 077; cat >> " + Quote(path), Timeout: timeoutSeconds}
}
