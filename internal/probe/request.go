package probe

import (
	"encoding/json"
	"slices"
	"strings"
)

// request is the part of a Messages API request that the script reads.
type request struct {
	Model string `json:"model"`
	Tools []struct {
		Name string `json:"name"`
	} `json:"tools"`
	Messages []message `json:"messages"`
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

// told reports whether the conversation was given text as a prompt. A fork
// repeats its parent's messages, so the parent's own words do not count.
func (r *request) told(text string) bool {
	return slices.ContainsFunc(r.Messages, func(m message) bool {
		return m.Role != "assistant" && slices.ContainsFunc(m.Content, func(b block) bool {
			return strings.Contains(b.Text, text)
		})
	})
}

// result finds the answer to the call with this id, and all that followed it.
func (r *request) result(id string) (answer block, heard string, ok bool) {
	for i, m := range r.Messages {
		at := slices.IndexFunc(m.Content, func(b block) bool { return b.ToolUseID == id })
		if at < 0 {
			continue
		}
		var rest content
		for _, later := range r.Messages[i:] {
			rest = append(rest, later.Content...)
		}
		return m.Content[at], rest.text(), true
	}
	return block{}, "", false
}
