package hook

import (
	"io"
	"slices"
	"time"
)

// OpenModes are the permission modes in which a call runs with no rule.
var OpenModes = []string{"acceptEdits", "auto", "bypassPermissions"}

// NoObjection leaves a call to Claude Code. It is not silence, so that the shell
// line can tell it from a program that did nothing.
const NoObjection = "{}"

// EndedMessage refuses a call of a run that fleet has asked to end.
const EndedMessage = "fleet ended this run, because it was stopped, reached a limit, or had something that a sync " +
	"has since taken from its role. fleet runs says which."

// callWait is how long the description of a call may take to arrive. It is long,
// because a call that cannot be read is refused.
const callWait = 4 * time.Second

// RefuseCall returns the answer to PreToolUse that refuses a call. With endRun it also
// ends the agent's run, and shows the message to whoever started it.
func RefuseCall(message string, endRun bool) string {
	a := answer{Output: output{Event: PreToolUse, Permission: "deny", Reason: message}}
	if endRun {
		a.Continue = new(false)
		a.StopReason = message
	}
	return a.String()
}

// answerCall refuses a call that is made in an open mode, or by a run that was asked to end.
// It looks at the mode, and never at the call.
func answerCall(f flags, stdin io.Reader, stdout io.Writer) {
	// All of the input is read, since Claude Code takes a closed pipe for a failed hook.
	in, _ := withTimeout(callWait, func() *input {
		if in, ok := decode(stdin); ok {
			return in
		}
		return nil
	})
	var record Record
	var message string
	switch {
	case in == nil:
		record = Record{Truncated: true, Reason: OpenMode}
		message = f.message + "\nfleet could not read the permission mode of this call."
	case f.revoked == "true":
		record = in.record(&in.call, reasonForEnding(f.outcome))
		message = EndedMessage
	case slices.Contains(OpenModes, in.Mode):
		record = in.record(&in.call, OpenMode)
		message = f.message + "\nThis role refuses every call that is made in permission mode " + in.Mode + "."
	default:
		_, _ = io.WriteString(stdout, NoObjection+"\n")
		return
	}
	_, _ = io.WriteString(stdout, RefuseCall(message, false)+"\n")
	logBefore(time.Now().Add(callWait), f, []Record{record})
}

// reasonForEnding returns the reason for a call of a run that was asked to end with that outcome.
func reasonForEnding(outcome string) Reason {
	if reason := Reason(outcome); reason == Stopped || reason == Limit {
		return reason
	}
	return Revoked
}
