package hook

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"fleet/internal/credential"
)

// Reason says why a call was refused.
type Reason string

// The reasons that a record can give.
const (
	// Unlisted means that no allow matched the call.
	Unlisted Reason = "unlisted"
	// DenyRule means that a deny matched the call, or took its tool away.
	DenyRule Reason = "deny_rule"
	// NoTool means that an MCP tool was not there, and no deny in the role's file took it away.
	NoTool Reason = "no_tool"
	// Declined means that an MCP server asked for a person's input.
	Declined Reason = "elicitation"
	// OtherHook means that a PreToolUse hook that is not fleet's blocked the call.
	OtherHook Reason = "hook"
	// Setting means that a key of the settings, and no rule, refused the call.
	Setting Reason = "setting"
	// Network means that the sandbox kept a command from a host.
	Network Reason = "network"
	// Sandbox means that a command printed an error which the sandbox causes, about a path or a Unix socket.
	Sandbox Reason = "sandbox"
	// OpenMode means that the call was made in one of [OpenModes].
	OpenMode Reason = "mode"
	// Revoked means that the call ended its run, because the role has lost something.
	Revoked Reason = "revoked"
	// Stopped means that the call came after fleet stop had asked its run to end.
	Stopped Reason = "stopped"
	// Limit means that the call came after its run had reached a limit.
	Limit Reason = "limit"
)

// IsWithinACall reports whether what was refused is no call itself, but something that a call met while it ran.
func (r Reason) IsWithinACall() bool {
	return slices.Contains([]Reason{Network, Sandbox, LeftBehind, Declined}, r)
}

// The variables by which fleet run tells the hook of a run.
const (
	// RunVar holds [Record.Run].
	RunVar = "FLEET_RUN"
	// RunDirVar holds the launch folder.
	RunDirVar = "FLEET_RUN_DIR"
)

// NetworkTool is the tool of a [Network] record, whose input is HOST:PORT.
const NetworkTool = "SandboxNetworkAccess"

// The tools of a [Sandbox] record. The input is the path, or for a socket the command.
const (
	ReadOnlyTool   = "SandboxReadOnlyPath"
	HiddenTool     = "SandboxHiddenPath"
	UnixSocketTool = "SandboxUnixSocket"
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
	// ID is the call's tool_use_id, by which a transcript knows it.
	ID string `json:"id,omitempty"`
	// Run tells the starts by fleet run apart.
	Run string `json:"run,omitempty"`

	// input is all of the call's input, which is never logged.
	input string
}

const (
	// MaxLine is the size that every line, with its newline, stays under.
	MaxLine = 4096
	// maxField is where a field is cut, unless the line is then still too long.
	maxField = 2048

	// timeLayout is RFC 3339 with its zeros kept, so that times sort as text.
	timeLayout = "2006-01-02T15:04:05.000000000Z"
)

// line encodes r with its credentials masked, cutting its fields shorter until the line fits.
func (r Record) line(now time.Time) []byte {
	r.Time = now.UTC().Format(timeLayout)
	masked, cut := credential.MaskPrefix(r.Input, maxField)
	r.Input = masked
	r.Truncated = r.Truncated || cut
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	fields := []*string{&r.Host, &r.Role, &r.Tool, &r.Input, &r.Mode, &r.Agent, &r.Session, &r.Cwd, &r.ID, &r.Run}
	for limit := maxField; buf.Len() == 0 || buf.Len() >= MaxLine; limit /= 2 {
		for _, field := range fields {
			if len(*field) > limit {
				*field = strings.ToValidUTF8((*field)[:limit], "")
				r.Truncated = true
			}
		}
		buf.Reset()
		_ = enc.Encode(r) //nolint:errchkjson // Only strings and a bool, which always encode.
	}
	return buf.Bytes()
}
