package hook

import "encoding/json"

// Event is a Claude Code hook event.
type Event string

// The events that the hook answers.
const (
	// PermissionRequest is a call about to be put to a person.
	PermissionRequest Event = "PermissionRequest"
	// Elicitation is an MCP server asking a person for input.
	Elicitation Event = "Elicitation"
	// PostToolBatch follows every batch of calls. It is the only event that
	// shows the calls which the mode or a deny rule refused.
	PostToolBatch Event = "PostToolBatch"
	// PreToolUse comes before every call. The guard on the mode is registered for it.
	PreToolUse Event = "PreToolUse"
)

// Events lists the events that the hook is registered for in every role. Most
// roles also have it on [PreToolUse].
var Events = []Event{PermissionRequest, Elicitation, PostToolBatch}

type answer struct {
	Continue   *bool  `json:"continue,omitempty"`
	StopReason string `json:"stopReason,omitempty"`
	Output     output `json:"hookSpecificOutput"`
}

type output struct {
	Event      Event     `json:"hookEventName"`
	Decision   *decision `json:"decision,omitempty"`
	Action     string    `json:"action,omitempty"`
	Context    string    `json:"additionalContext,omitempty"`
	Permission string    `json:"permissionDecision,omitempty"`
	Reason     string    `json:"permissionDecisionReason,omitempty"`
}

type decision struct {
	Behavior string `json:"behavior"`
	Message  string `json:"message"`
}

// Answer returns the JSON that says no to event.
func Answer(event Event, message string) string {
	out := output{Event: event}
	switch event {
	case Elicitation:
		out.Action = "decline"
	case PostToolBatch:
		out.Context = message
	default:
		out.Decision = &decision{Behavior: "deny", Message: message}
	}
	return answer{Output: out}.String()
}

func (a answer) String() string {
	data, _ := json.Marshal(a) //nolint:errchkjson // Only strings and a bool, which always encode.
	return string(data)
}
