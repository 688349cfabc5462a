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

// RevokedMessage is what ends a run whose role has lost something that the run cannot give up.
const RevokedMessage = "fleet ended this run, because a sync took away something that the role had " +
	"when the run started. Start it again."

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

// answerCall refuses a call that is made in an open mode, or by a run that was revoked.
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
		record = in.record(&in.call, Revoked)
		message = RevokedMessage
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
