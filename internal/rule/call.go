package rule

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Call is one use of a tool. Calls can be compared, and used as keys.
type Call struct {
	Tool string
	// Input is the call's subject: a command line, a path, a URL, or the name of an
	// agent or a skill. A path may be relative, or start with ~/.
	Input string
	// Dir is the folder that the call was made in, if that is not the project.
	Dir string
	// parameters is a JSON object that holds the call's other short, plain fields.
	parameters string
}

// ParseCall reads a call as it is written under expect, such as Bash(go test ./...),
// Read(src/a.go), WebFetch(https://example.com/a) or Agent(isolation:worktree).
func ParseCall(text string) (Call, error) {
	written := Parse(text)
	if !written.WellFormed() || strings.Contains(written.Tool(), "*") {
		const examples = "Bash(go test ./...) or Read(src/a.go)"
		return Call{}, fmt.Errorf("%q is not a call, which is written as in %s", text, examples)
	}
	return written.AsCall(), nil
}

// AsCall reads r as a call, which is written in the same form.
func (r Rule) AsCall() Call {
	c := Call{Tool: r.Tool(), Input: r.Spec()}
	tool := toolNamed(r.Tool())
	name, value, named := strings.Cut(c.Input, ":")
	switch {
	case named && slices.Contains(tool.Parameters, name):
		return Call{Tool: c.Tool}.With(name, value)
	case tool.Subject == URLSubject && name == "domain":
		c.Input = "https://" + value + "/"
	}
	return c
}

// longestParameter keeps the bodies of files and prompts out of a decoded call.
const longestParameter = 200

// bodies are the input fields that hold a file's text or a prompt.
var bodies = []string{"content", "new_source", "new_string", "old_string", "prompt"}

// DecodeCall reads a call from a transcript or a hook's input. It keeps the subject
// and the short parameters, and never a file's text or a prompt.
func DecodeCall(tool string, input json.RawMessage) Call {
	c := Call{Tool: tool}
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(input, &fields) // Input of another shape makes a call with no subject.
	subject := toolNamed(tool).Field
	_ = json.Unmarshal(fields[subject], &c.Input)
	maps.DeleteFunc(fields, func(name string, value json.RawMessage) bool {
		isNested := value[0] == '{' || value[0] == '['
		return name == subject || slices.Contains(bodies, name) || len(value) > longestParameter || isNested
	})
	return c.withFields(fields)
}

// With returns c with a parameter set. A value that reads as a number, true or false is one.
func (c Call) With(name, value string) Call {
	if name == toolNamed(c.Tool).Field {
		c.Input = value
		return c
	}
	fields := c.fields()
	fields[name] = jsonString(value)
	isNumber := json.Valid([]byte(value)) && strings.Trim(value, "0123456789") == ""
	if isNumber || value == "true" || value == "false" {
		fields[name] = json.RawMessage(value)
	}
	return c.withFields(fields)
}

// Parameters returns the call's fields other than its subject, each as a rule sees it.
func (c Call) Parameters() map[string]string {
	if c.parameters == "" {
		return nil
	}
	parameters := map[string]string{}
	for name, value := range c.fields() {
		text := string(value)
		_ = json.Unmarshal(value, &text) // A number or a boolean stays as it is written.
		parameters[name] = text
	}
	return parameters
}

func (c Call) fields() map[string]json.RawMessage {
	fields := map[string]json.RawMessage{}
	_ = json.Unmarshal([]byte(c.parameters), &fields) // With no parameters it stays empty.
	return fields
}

func (c Call) withFields(fields map[string]json.RawMessage) Call {
	if len(fields) > 0 {
		encoded, _ := json.Marshal(fields) //nolint:errchkjson // Each value is valid JSON.
		c.parameters = string(encoded)
	}
	return c
}

func jsonString(text string) json.RawMessage {
	encoded, _ := json.Marshal(text) //nolint:errchkjson // A string always encodes.
	return encoded
}

// IsZero reports whether c stands for no call.
func (c Call) IsZero() bool { return c.Tool == "" }

// String writes the call as under expect. It shows a parameter only if there is no subject.
func (c Call) String() string {
	if c.Input != "" {
		return c.Tool + "(" + c.Input + ")"
	}
	for _, name := range toolNamed(c.Tool).Parameters {
		if value, ok := c.Parameters()[name]; ok {
			return c.Tool + "(" + name + ":" + value + ")"
		}
	}
	return c.Tool
}

// MarshalText is [Call.String] for an encoder.
func (c Call) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

// UnmarshalText is [ParseCall] for a decoder. Empty text is the zero call.
func (c *Call) UnmarshalText(text []byte) (err error) {
	*c = Call{}
	if len(text) > 0 {
		*c, err = ParseCall(string(text))
	}
	return err
}

// MCP returns the server and the tool of a call to an MCP server.
func (c Call) MCP() (server, tool string, ok bool) { return splitMCP(c.Tool) }

// ToolInput returns the input that a model would send for the call, with a stand-in for
// each other field that the tool requires. A path is sent as it is written, and an
// Edit makes a new file.
func (c Call) ToolInput() json.RawMessage {
	tool := toolNamed(c.Tool)
	fields := map[string]json.RawMessage{}
	for name, value := range requiredFields(tool.Name) {
		fields[name] = jsonString(value)
	}
	maps.Copy(fields, c.fields())
	if subject := c.subject(); subject != "" && tool.Field != "" {
		fields[tool.Field] = jsonString(subject)
	}
	encoded, _ := json.Marshal(fields) //nolint:errchkjson // Each value is valid JSON.
	return encoded
}

func requiredFields(tool string) map[string]string {
	switch tool {
	case "Write":
		return map[string]string{"content": "new\n"}
	case "Edit":
		return map[string]string{"old_string": "", "new_string": "new\n"}
	case "NotebookEdit":
		return map[string]string{"new_source": "new", "cell_type": "code", "edit_mode": "insert"}
	case "Glob", "Grep":
		return map[string]string{"pattern": "x"}
	case "WebFetch":
		return map[string]string{"prompt": "probe"}
	case "Agent":
		return map[string]string{"description": "probe", "prompt": "probe"}
	case "Monitor":
		return map[string]string{"description": "probe"}
	}
	return nil
}

// subject returns the call's input, or what a build takes when that is left out.
func (c Call) subject() string {
	switch toolNamed(c.Tool).Name {
	case "Agent":
		return cmp.Or(c.Input, "general-purpose")
	case "Glob", "Grep":
		return cmp.Or(c.Input, ".")
	}
	return c.Input
}
