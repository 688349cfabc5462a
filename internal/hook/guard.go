package hook

import (
	"encoding/json"
	"io"
	"slices"
	"time"
)

// PreToolUse comes before every call. The guard on the mode is registered for it.
const PreToolUse Event = "PreToolUse"

// The reasons for which a call is refused before Claude Code has judged it.
const (
	// OpenMode is a call made in one of [OpenModes].
	OpenMode Reason = "mode"
	// Stopped is a call of a role that the operator has stopped.
	Stopped Reason = "stopped"
	// Revoked is the call that ends a run, because its role has lost something.
	Revoked Reason = "revoked"
)

// OpenModes are the permission modes in which a call runs with no rule.
var OpenModes = []string{"acceptEdits", "auto", "bypassPermissions"}

// NoObjection leaves a call to Claude Code. It is not silence, so that the shell
// line can tell it from a program that did nothing.
const NoObjection = "{}"

// callWait is how long the description of a call may take to arrive. It is long,
// because a call that cannot be read is refused.
const callWait = 4 * time.Second

// Objection is a refusal of a call that Claude Code has not judged yet.
type Objection struct {
	Reason  Reason
	Message string
	// EndsRun also ends the agent's run, and shows Message to whoever started it.
	EndsRun bool
}

// Answer returns the JSON that tells Claude Code of the objection.
func (o Objection) Answer() string {
	var answer struct {
		Continue   *bool  `json:"continue,omitempty"`
		StopReason string `json:"stopReason,omitempty"`
		Output     struct {
			Event    Event  `json:"hookEventName"`
			Decision string `json:"permissionDecision"`
			Reason   string `json:"permissionDecisionReason"`
		} `json:"hookSpecificOutput"`
	}
	answer.Output.Event, answer.Output.Decision, answer.Output.Reason = PreToolUse, "deny", o.Message
	if o.EndsRun {
		answer.Continue, answer.StopReason = new(false), o.Message
	}
	data, _ := json.Marshal(answer) //nolint:errchkjson // Only strings and a bool, which always encode.
	return string(data)
}

// Gate answers PreToolUse for one role.
type Gate struct {
	// Role and Log say where a refusal is logged. With no Log it is not.
	Role, Log string
	// Object is given the caller's permission mode, and never the call. It returns
	// nil to leave the call to Claude Code.
	Object func(mode string) *Objection
}

// Run reads the event from stdin, and prints exactly one answer.
func (g Gate) Run(stdin io.Reader, stdout io.Writer) {
	// All of the input is read, since Claude Code takes a closed pipe for a failed hook.
	in, _ := within(callWait, func() *input {
		if in, ok := decode(stdin); ok {
			return in
		}
		return nil
	})
	objection := &Objection{Reason: OpenMode, Message: "This call was refused, because fleet could not read its permission mode."}
	record := Record{Truncated: true}
	if in != nil {
		objection, record = g.Object(in.Mode), in.record(&in.call, "")
	}
	if objection == nil {
		_, _ = io.WriteString(stdout, NoObjection+"\n")
		return
	}
	_, _ = io.WriteString(stdout, objection.Answer()+"\n")
	record.Reason = objection.Reason
	logBy(time.Now().Add(callWait), flags{event: PreToolUse, role: g.Role, log: g.Log}, []Record{record})
}

// modeGuard refuses every call that is made in an open mode.
func modeGuard(f flags) Gate {
	return Gate{Role: f.role, Log: f.log, Object: func(mode string) *Objection {
		if !slices.Contains(OpenModes, mode) {
			return nil
		}
		return &Objection{Reason: OpenMode, Message: f.message + "\nThis role refuses every call that is made in permission mode " + mode + "."}
	}}
}
