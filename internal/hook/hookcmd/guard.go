package hookcmd

import (
	"slices"
	"strconv"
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

// RevocationHandler returns the handler for PreToolUse that ends a run once the file at path has been
// renamed. A file that was deleted ends the run only if the process parent, which would put it back, is gone.
// The program only logs the refusal, so the run ends even if the program is broken.
func (h Hook) RevocationHandler(path string, parent int) Handler {
	const pass = " && exec cat >/dev/null; "
	passIfThere := "[ -e " + Quote(path) + " ]" + pass
	notRenamed := "set -- " + Quote(path) + `.*; [ ! -e "$1" ]`
	passIfDeleted := notRenamed + " && kill -0 " + strconv.Itoa(parent) + " 2>/dev/null" + pass
	passUnlessRevoked := passIfThere + passIfDeleted
	// The file's new name is the old one, a dot, the outcome, a dot and the reason.
	readOutcome := "o=${1#" + Quote(path) + ".}; "
	logRefusal := readOutcome + h.call(hook.PreToolUse) + ` --revoked true --outcome "${o%%.*}" >/dev/null; `
	endRun := `printf '%s\n' ` + Quote(hook.RefuseCall(hook.EndedMessage, true))
	return Handler{Type: "command", Command: passUnlessRevoked + logRefusal + endRun, Timeout: guardTimeoutSeconds}
}

// AppendHandler returns a handler that appends its input to the file at path.
func AppendHandler(path string) Handler {
	return Handler{Type: "command", Command: "umask 077; cat >> " + Quote(path), Timeout: timeoutSeconds}
}

// TranscriptHandler returns a handler that appends the transcript_path member of its input, and
// nothing else, to the file at path. It exits 0 whatever happens, so that it never holds a prompt back.
func TranscriptHandler(path string) Handler {
	const member = `"transcript_path":"([^"\\]|\\.)*"`
	command := "umask 077; LC_ALL=C grep -aoE " + Quote(member) + " >> " + Quote(path) + "; exit 0"
	return Handler{Type: "command", Command: command, Timeout: timeoutSeconds}
}
