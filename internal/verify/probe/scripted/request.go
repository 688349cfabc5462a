package scripted

import (
	"encoding/json"
	"slices"
	"strings"
)

// request is the part of a Messages API request that the script reads.
type request struct {
	Model    string        `json:"model"`
	System   content       `json:"system"`
	Tools    []offeredTool `json:"tools"`
	Messages []message     `json:"messages"`
}

type offeredTool struct {
	Name string `json:"name"`
}

type message struct {
	Role    string  `json:"role"`
	Content content `json:"content"`
}

type block struct {
	Type      string  `json:"type"`
	Text      string  `json:"text"`
	ToolUseID string  `json:"tool_use_id"`
	IsError   bool    `json:"is_error"`
	Content   content `json:"content"`
}

// content is a list of blocks, for which the API also accepts a bare string.
type content []block

func (c *content) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		*c = content{{Type: "text", Text: text}}
		return nil
	}
	return json.Unmarshal(data, (*[]block)(c))
}

func (c content) text() string {
	var parts []string
	for _, b := range c {
		parts = append(parts, b.Text+b.Content.text())
	}
	return strings.Join(parts, "\n")
}

// Told reports whether the conversation was given text as a prompt. A fork
// repeats its parent's messages, so the parent's own words do not count.
func (r *request) Told(text string) bool {
	return slices.ContainsFunc(r.Messages, func(m message) bool {
		return m.Role != "assistant" && slices.ContainsFunc(m.Content, func(b block) bool {
			return strings.Contains(b.Text, text)
		})
	})
}

// Instructed reports whether the system prompt holds text.
func (r *request) Instructed(text string) bool { return strings.Contains(r.System.text(), text) }

// Count returns how often the system prompt and the messages hold text.
func (r *request) Count(text string) int {
	count := strings.Count(r.System.text(), text)
	for _, m := range r.Messages {
		count += strings.Count(m.Content.text(), text)
	}
	return count
}

// Index returns where text first stands in what the model is told, or -1.
func (r *request) Index(text string) int {
	told := r.System.text()
	for _, m := range r.Messages {
		told += m.Content.text()
	}
	return strings.Index(told, text)
}

// Offers reports whether the model may call tool.
func (r *request) Offers(tool string) bool {
	return slices.Contains(r.Tools, offeredTool{tool})
}

// Result is what the model was told about one of its calls.
type Result struct {
	Text    string
	IsError bool
	// Heard is the message that holds the result, and all that followed it.
	Heard string
}

// Results returns the results that the request holds for the calls in uses, which
// were made in one turn. It returns nil if they have not come yet.
func (r *request) Results(uses ...ToolUse) []Result {
	blocks := map[string]block{}
	var rest content
	for _, m := range r.Messages {
		if rest != nil || slices.ContainsFunc(m.Content, func(b block) bool { return b.ToolUseID == uses[0].ID }) {
			rest = append(rest, m.Content...)
		}
	}
	for _, b := range rest {
		blocks[b.ToolUseID] = b
	}
	heard := rest.text()
	var results []Result
	for _, use := range uses {
		b, found := blocks[use.ID]
		if !found {
			return nil
		}
		results = append(results, Result{b.Content.text(), b.IsError, heard})
	}
	return results
}
