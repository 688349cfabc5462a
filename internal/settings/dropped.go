package settings

import (
	"slices"
	"strconv"
	"strings"

	"fleet/internal/diag"
	"fleet/internal/jsonedit"
	"fleet/internal/policy"
)

// Dropped returns why Claude Code would ignore the whole file even once it is
// repaired, or nil if fleet knows no reason. It quotes no value.
func (f File) Dropped() *diag.Problem {
	root := f.Root()
	if t := TypeOf(root); t != policy.Object {
		return diag.At(root.Pos(), "the file holds %s, not an object", t)
	}
	for _, key := range policy.KnownKeys {
		if n := root.Get(key.Path...); n.Exists() && !key.Type.Accepts(TypeOf(n)) && !key.Tolerated(TypeOf(n)) {
			return diag.At(n.Pos(), "%s is %s, but must be %s", strings.Join(key.Path, "."), TypeOf(n), key.Type)
		}
	}
	// Under any other event, a malformed hook is only skipped.
	for _, event := range []string{"PermissionRequest", "PreToolUse"} {
		for _, group := range root.Get("hooks", event).Items() {
			if n, lack := malformedGroup(group); lack != "" {
				return diag.At(n.Pos(), "this %s hook needs %s", event, lack)
			}
		}
	}
	return badValue(root)
}

// payloads maps each type of handler to the key that says what it runs.
var payloads = map[string]string{"command": "command", "prompt": "prompt", "agent": "prompt", "http": "url", "mcp_tool": "tool"}

func malformedGroup(group jsonedit.Node) (where jsonedit.Node, lack string) {
	if matcher := group.Get("matcher"); matcher.Exists() && matcher.Kind() != jsonedit.String {
		return matcher, "a string as its matcher"
	}
	if group.Get("hooks").Kind() != jsonedit.Array {
		return group, `a list of handlers under "hooks"`
	}
	for _, handler := range group.Get("hooks").Items() {
		switch payload, known := payloads[handler.Get("type").Text()]; {
		case !known:
			return handler, `a known "type", such as "command"`
		case handler.Get(payload).Kind() != jsonedit.String:
			return handler, "a string under " + strconv.Quote(payload)
		case !positiveIfSet(handler.Get("timeout")):
			return handler.Get("timeout"), "a timeout that is a number above 0"
		}
	}
	return group, ""
}

var modes = []string{"acceptEdits", "auto", "bypassPermissions", "default", "dontAsk", "manual", "plan"}

// badValue finds the common values that have the right type and are still refused.
func badValue(root jsonedit.Node) *diag.Problem {
	if n := root.Get(policy.ModePath...); n.Exists() && !slices.Contains(modes, n.Text()) {
		return diag.At(n.Pos(), "permissions.defaultMode must be one of %s", strings.Join(modes, ", "))
	}
	if n := root.Get("cleanupPeriodDays"); !positiveIfSet(n) {
		return diag.At(n.Pos(), "cleanupPeriodDays must be above 0")
	}
	if n := root.Get("attribution"); n.Exists() && n.Kind() != jsonedit.Object && n.Kind() != jsonedit.Bool {
		return diag.At(n.Pos(), "attribution is %s, but must be an object or false", TypeOf(n))
	}
	if n := root.Get("statusLine"); n.Exists() && (n.Get("type").Text() != "command" || n.Get("command").Kind() != jsonedit.String) {
		return diag.At(n.Pos(), `statusLine needs "type": "command" and a command`)
	}
	for _, n := range root.Get("enabledPlugins").Members() {
		if t := TypeOf(n); t == policy.Text || t == policy.Number {
			return diag.At(n.Pos(), "an entry of enabledPlugins is %s, but must be %s", t, policy.Bool)
		}
	}
	return nil
}

func positiveIfSet(n jsonedit.Node) bool {
	value, _ := strconv.ParseFloat(string(n.JSON()), 64) // What is no number counts as 0.
	return !n.Exists() || value > 0
}
