package hook

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"strings"
)

// maxInput bounds the memory that endless input can take.
const maxInput = 64 << 20

// input is the part of Claude Code's message that is logged.
type input struct {
	call
	Session string `json:"session_id"`
	Cwd     string `json:"cwd"`
	Mode    string `json:"permission_mode"`
	Agent   string `json:"agent_type"`
	Calls   []call `json:"tool_calls"`
	// An elicitation names a server and asks a question.
	Server   string `json:"mcp_server_name"`
	Question string `json:"message"`
}

// call is one use of a tool.
type call struct {
	ID       string          `json:"tool_use_id"`
	Tool     string          `json:"tool_name"`
	Input    json.RawMessage `json:"tool_input"`
	Response string          `json:"tool_response"`
}

// subject returns what the call is about. It reads no field that holds a file's
// body, so that none can be logged.
func (c *call) subject() string {
	var in struct {
		Command   string `json:"command"`
		File      string `json:"file_path"`
		Notebook  string `json:"notebook_path"`
		URL       string `json:"url"`
		Path      string `json:"path"`
		Query     string `json:"query"`
		Skill     string `json:"skill"`
		Subagent  string `json:"subagent_type"`
		Questions []struct {
			Text string `json:"question"`
		} `json:"questions"`
	}
	_ = json.Unmarshal(c.Input, &in) // A field of another type stays empty, and the rest still decode.
	var questions []string
	for _, q := range in.Questions {
		questions = append(questions, q.Text)
	}
	asked := strings.Join(questions, " ")
	return cmp.Or(in.Command, in.File, in.Notebook, in.URL, in.Path, in.Query, in.Skill, in.Subagent, asked)
}

// decode reads one JSON value, and so does not wait for the stream to close.
func decode(r io.Reader) (*input, bool) {
	var in input
	err := json.NewDecoder(io.LimitReader(r, maxInput)).Decode(&in)
	// Tools give these fields what types they like, and the others still decode.
	_, otherType := errors.AsType[*json.UnmarshalTypeError](err)
	return &in, err == nil || otherType
}

func (in *input) record(c *call, reason Reason) Record {
	return Record{
		Tool:    c.Tool,
		Input:   c.subject(),
		Reason:  reason,
		Mode:    in.Mode,
		Agent:   in.Agent,
		Session: in.Session,
		Cwd:     in.Cwd,
		ID:      c.ID,
	}
}

// readRequest describes the prompt or the elicitation that was just refused.
func readRequest(stdin io.Reader, event Event) Record {
	in, ok := decode(stdin)
	if !ok {
		return unreadableRequest(event)
	}
	r := in.record(&in.call, reasonOfEvent(event))
	if event == Elicitation {
		r.Input = in.Question
		if in.Server != "" {
			r.Tool = "mcp__" + in.Server
		}
	}
	return r
}

// unreadableRequest returns the record of a refusal whose input could not be read.
func unreadableRequest(event Event) Record {
	return Record{Reason: reasonOfEvent(event), Truncated: true}
}

func reasonOfEvent(event Event) Reason {
	if event == Elicitation {
		return Declined
	}
	return Unlisted
}
