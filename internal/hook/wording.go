package hook

import "strings"

// Nothing but its text marks a tool result as a refusal. These wordings decide
// nothing: if a build changes them, the call is still refused but goes unlogged,
// and fleet verify says so.

// refusalMark occurs in every wording, and needs no escape in JSON.
const refusalMark = " denied"

// refusalReason returns why the call was refused, or "" if it was not. It matches
// from the start, so that a file which quotes a refusal is not taken for one.
func refusalReason(tool, response string) Reason {
	if strings.HasPrefix(response, "<tool_use_error>File is in a directory that is denied by your permission settings") {
		return DenyRule
	}
	rest, ok := strings.CutPrefix(response, "Permission to use "+tool+" ")
	switch {
	case !ok:
		return ""
	case strings.HasPrefix(rest, "has been denied because Claude Code is running in don't ask mode"):
		return Unlisted
	case strings.HasSuffix(rest, "has been denied."):
		return DenyRule
	}
	return ""
}
