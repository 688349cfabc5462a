package hook

import (
	"bytes"
	"encoding/json"
	"strings"
	"time"
)

// Reason says why a call was refused.
type Reason string

// The reasons that a record can give.
const (
	Unlisted Reason = "unlisted"
	DenyRule Reason = "deny_rule"
	Declined Reason = "elicitation"
)

// Record is one line of a role's log. Time comes first, so that a reader can
// find the start of a record that follows a torn one.
type Record struct {
	Time      string `json:"time"`
	Host      string `json:"host"`
	Role      string `json:"role"`
	Event     Event  `json:"event"`
	Tool      string `json:"tool"`
	Input     string `json:"input"`
	Truncated bool   `json:"truncated"`
	Reason    Reason `json:"reason"`
	Mode      string `json:"mode"`
	Agent     string `json:"agent"`
	Session   string `json:"session"`
	Cwd       string `json:"cwd"`
}

const (
	// MaxLine is the size that every line, with its newline, stays under.
	MaxLine = 4096
	// maxField is where a field is cut, unless the line is then still too long.
	maxField = 2048

	// timeLayout is RFC 3339 with its zeros kept, so that times sort as text.
	timeLayout = "2006-01-02T15:04:05.000000000Z"
)

// line encodes r, cutting its fields shorter until the line fits.
func (r Record) line(now time.Time) []byte {
	r.Time = now.UTC().Format(timeLayout)
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	for limit := maxField; buf.Len() == 0 || buf.Len() >= MaxLine; limit /= 2 {
		for _, field := range []*string{&r.Host, &r.Role, &r.Tool, &r.Input, &r.Mode, &r.Agent, &r.Session, &r.Cwd} {
			if len(*field) > limit {
				*field, r.Truncated = strings.ToValidUTF8((*field)[:limit], ""), true
			}
		}
		buf.Reset()
		_ = enc.Encode(r) //nolint:errchkjson // Only strings and a bool, which always encode.
	}
	return buf.Bytes()
}
