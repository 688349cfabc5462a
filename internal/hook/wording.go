package hook

import (
	"slices"
	"strings"
)

// Nothing but its text marks a tool result as a refusal. These wordings decide
// nothing: if a build changes them, the call is still refused but goes unlogged,
// and fleet verify says so.

// refusalMarks holds a piece of every wording. None needs an escape in JSON.
var refusalMarks = []string{"denied", "deny rule", "blocked by permission"}

// ownWordings are the starts of what tools say when they apply a deny rule themselves.
var ownWordings = []string{
	"<tool_use_error>File is in a directory that is denied by your permission settings",
	"<tool_use_error>File is covered by a Read deny rule in your permission settings",
	"WebFetch denied access to ",
	"Skill execution blocked by permission rules",
}

// refusalReason returns why the call was refused, or "" if it was not. It matches
// from the start, so that a file which quotes a refusal is not taken for one.
func refusalReason(tool, response string) Reason {
	starts := func(prefix string) bool { return strings.HasPrefix(response, prefix) }
	switch {
	case starts("Permission to use " + tool + " has been denied because Claude Code is running in don't ask mode"):
		return Unlisted
	case slices.ContainsFunc(ownWordings, starts),
		slices.ContainsFunc([]string{"Permission to use " + tool + " ", "Permission to read ", "Permission to edit "}, starts) &&
			strings.HasSuffix(response, " has been denied."),
		starts("Agent type '") && strings.Contains(response, "' has been denied by permission rule '"):
		return DenyRule
	}
	return ""
}
