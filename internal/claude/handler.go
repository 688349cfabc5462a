package claude

import (
	"fleet/internal/hook"
	"fleet/internal/hook/hookcmd"
	"fleet/internal/jsonedit"
	"fleet/internal/policy"
)

// The events whose hooks can allow a call.
const (
	PermissionRequest = string(hook.PermissionRequest)
	PreToolUse        = string(hook.PreToolUse)
)

// MaxHookContext is how many characters a build passes on whole from a PostToolBatch hook.
const MaxHookContext = 10_000

// DecidingEvents lists the events whose hooks can allow a call.
var DecidingEvents = []string{PermissionRequest, PreToolUse}

// Handler is a hook handler where it stands in a settings document.
type Handler struct {
	Event string
	Node  jsonedit.Node
	// Matcher is that of the handler's group, and may not exist.
	Matcher jsonedit.Node
	// Group counts the groups of the event, and Index the handlers of the group.
	Group, Index int
}

// Handlers returns every handler that is registered for event.
func (s Settings) Handlers(event string) []Handler {
	var all []Handler
	for g, group := range s.Get("hooks", event).Items() {
		for i, n := range group.Get("hooks").Items() {
			all = append(all, Handler{Event: event, Node: n, Matcher: group.Get("matcher"), Group: g, Index: i})
		}
	}
	return all
}

// Command returns the handler's command, or "" if it has none.
func (h Handler) Command() string { return h.Node.Get("command").Text() }

// Narrowed reports whether the handler's matcher could leave a tool out.
func (h Handler) Narrowed() bool {
	matcher := string(h.Matcher.JSON())
	return h.Matcher.Exists() && matcher != `""` && matcher != `"*"`
}

// Async reports whether a build goes on without the handler's answer.
func (h Handler) Async() bool {
	return IsTrue(h.Node.Get("async")) || IsTrue(h.Node.Get("asyncRewake"))
}

// Policy returns the handler in the form in which a manifest owns one.
func (h Handler) Policy() policy.Handler {
	return policy.Handler{Event: h.Event, Matcher: h.Matcher.Text(), Body: h.Node.JSON()}
}

// IsFleets reports whether the handler runs fleet's hook, however its line was
// edited; program is the configured hook. A sync replaces such a handler.
func (h Handler) IsFleets(program string) bool {
	_, ours := hookcmd.Parse(h.Command(), program)
	return ours || (program != "" && h.Command() == program)
}

// FleetLine returns the hook that the handler runs, if its command is a line that
// fleet writes for the event, unedited. The caller compares the hook's program.
func (h Handler) FleetLine() (hookcmd.Hook, bool) {
	line, unedited := hookcmd.ParseLine(h.Command(), hook.Event(h.Event))
	return line, unedited && h.Node.Get("type").Text() == "command"
}

// Runs reports whether the handler's command is fleet's line for program, unedited.
func (h Handler) Runs(program string) bool {
	line, unedited := h.FleetLine()
	return unedited && line.Program == program
}

// Intact reports whether the handler is just what fleet writes for program, and
// serves every tool. It may lack onFailure, which some builds drop when they save a file.
func (h Handler) Intact(program string) bool {
	line, unedited := h.FleetLine()
	written := line.Handler(hook.Event(h.Event))
	if !h.Node.Get("onFailure").Exists() {
		written.OnFailure = ""
	}
	if !unedited || line.Program != program || h.Narrowed() {
		return false
	}
	return policy.SameJSON(h.Node.JSON(), jsonedit.Encode(written))
}

// ProgramKeys are the settings, other than hooks, that hold a command line for Claude Code to run.
var ProgramKeys = [][]string{
	{"apiKeyHelper"},
	{"awsAuthRefresh"},
	{"awsCredentialExport"},
	{"gcpAuthRefresh"},
	{"otelHeadersHelper"},
	{"customHeadersHelper"},
	{"proxyAuthHelper"},
	{"processWrapper"},
	{"fileSuggestion", "command"},
	{"statusLine", "command"},
	{"subagentStatusLine", "command"},
}
