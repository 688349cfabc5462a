package probe

import "encoding/json"

// event is one line of the build's output. Which fields are set depends on
// Type and Subtype; kinds that the probe has no use for are passed over.
type event struct {
	Type    string `json:"type"`
	Subtype string `json:"subtype"`

	// control_request and control_cancel_request
	RequestID string  `json:"request_id"`
	Request   control `json:"request"`

	// control_response
	Response response `json:"response"`

	// system: init
	PermissionMode string   `json:"permissionMode"`
	Tools          []string `json:"tools"`

	// system: permission_denied
	ToolUseID  string `json:"tool_use_id"`
	ReasonType string `json:"decision_reason_type"`

	// result
	Result json.RawMessage `json:"result"`
}

// control is the body of a control request, in either direction.
type control struct {
	Subtype  string          `json:"subtype"`
	Settings json.RawMessage `json:"settings,omitempty"`
	// Detail says how exactly get_context_usage counts.
	Detail string `json:"detail,omitempty"`
	// ToolUseID names the call that a prompt is about.
	ToolUseID string `json:"tool_use_id,omitempty"`
}

// response is the body of a control response, in either direction.
type response struct {
	Subtype   string          `json:"subtype"`
	RequestID string          `json:"request_id"`
	Response  json.RawMessage `json:"response,omitempty"`
	Error     string          `json:"error,omitempty"`
}

// input is one line of the build's input.
type input struct {
	Type      string          `json:"type"`
	RequestID string          `json:"request_id,omitempty"`
	Request   *control        `json:"request,omitempty"`
	Response  *response       `json:"response,omitempty"`
	Message   json.RawMessage `json:"message,omitempty"`
}

// refusals holds, for each request by which a build asks a person, the answer
// that says no.
var refusals = map[string]json.RawMessage{
	"can_use_tool": json.RawMessage(`{"behavior":"deny","message":"Nobody answered the prompt."}`),
	"elicitation":  json.RawMessage(`{"action":"cancel"}`),
}

// refuse is the probe's answer to a request that the build made.
func refuse(request event) input {
	answer := response{Subtype: "error", RequestID: request.RequestID, Error: "Nobody answered."}
	if body, ok := refusals[request.Request.Subtype]; ok {
		answer = response{Subtype: "success", RequestID: request.RequestID, Response: body}
	}
	return input{Type: "control_response", Response: &answer}
}
