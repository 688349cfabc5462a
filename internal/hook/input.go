package hook

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"slices"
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

// call leaves out the fields that hold a file's body, so they cannot be logged.
type call struct {
	Tool  string `json:"tool_name"`
	Input struct {
		Command  string `json:"command"`
		File     string `json:"file_path"`
		Notebook string `json:"notebook_path"`
		URL      string `json:"url"`
		Path     string `json:"path"`
		Query    string `json:"query"`
		Skill    string `json:"skill"`
		Subagent string `json:"subagent_type"`
	} `json:"tool_input"`
	Response string `json:"tool_response"`
}

func (c *call) subject() string {
	in := &c.Input
	return cmp.Or(in.Command, in.File, in.Notebook, in.URL, in.Path, in.Query, in.Skill, in.Subagent)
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
		Tool: c.Tool, Input: c.subject(), Reason: reason,
		Mode: in.Mode, Agent: in.Agent, Session: in.Session, Cwd: in.Cwd,
	}
}

// request describes the prompt or the elicitation that was just refused.
func request(stdin io.Reader, event Event) Record {
	in, ok := decode(stdin)
	if !ok {
		return unreadRequest(event)
	}
	r := in.record(&in.call, reasonFor(event))
	if event == Elicitation {
		r.Input = in.Question
		if in.Server != "" {
			r.Tool = "mcp__" + in.Server
		}
	}
	return r
}

// unreadRequest stands for a refusal whose input could not be read.
func unreadRequest(event Event) Record {
	return Record{Reason: reasonFor(event), Truncated: true}
}

func reasonFor(event Event) Reason {
	if event == Elicitation {
		return Declined
	}
	return Unlisted
}

// refusals describes each call of a batch that Claude Code itself refused.
func refusals(stdin io.Reader, message string) []Record {
	stdin = io.LimitReader(stdin, maxInput)
	seen, found := scanFor(stdin, refusalMarks)
	if !found {
		return nil
	}
	in, _ := decode(io.MultiReader(bytes.NewReader(seen), stdin))
	var records []Record
	for _, c := range in.Calls {
		// A call that was answered with the role's message is in the log already.
		if reason := refusalReason(c.Tool, c.Response); reason != "" && c.Response != message {
			records = append(records, in.record(&c, reason))
		}
	}
	return records
}

// scanFor reads until a mark appears, and returns all that it read. Most batches
// hold no refusal, and searching their bytes is far cheaper than decoding them.
func scanFor(r io.Reader, marks []string) (seen []byte, found bool) {
	const overlap = 64 // Longer than any mark, which may straddle two reads.
	chunk := make([]byte, 32<<10)
	for {
		n, err := r.Read(chunk)
		from := max(0, len(seen)-overlap)
		seen = append(seen, chunk[:n]...)
		found = slices.ContainsFunc(marks, func(mark string) bool { return bytes.Contains(seen[from:], []byte(mark)) })
		if found || err != nil {
			return seen, found
		}
	}
}
