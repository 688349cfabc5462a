package hook

import (
	"slices"
	"strings"
)

// Nothing but its text marks a tool result as a refusal. These wordings decide
// nothing: if a build changes them, the call is still refused but goes unlogged,
// and fleet verify says so.

// refusalMarks holds a piece of every wording. None needs an escape in JSON.
var refusalMarks = []string{
	"denied", "deny rule", "blocked by permission", "No such tool",
	"hook error: ", "blockReadsOutside", "deny network-outbound",
}

// ownWordings are the starts of what tools say when they apply a deny rule themselves.
var ownWordings = []string{
	"<tool_use_error>File is in a directory that is denied by your permission settings",
	"<tool_use_error>File is covered by a Read deny rule in your permission settings",
	"WebFetch denied access to ",
	"Skill execution blocked by permission rules",
}

// hookError is how Claude Code starts what a PreToolUse hook said as it blocked tool.
func hookError(tool string) string { return "PreToolUse:" + tool + " hook error: " }

// refusalReason returns why the call was refused, or "" if it was not. It matches
// from the start, so that a file which quotes a refusal is not taken for one.
func refusalReason(tool, response string) Reason {
	const byMode = " has been denied because Claude Code is running in don't ask mode"
	switch {
	case strings.HasPrefix(response, "Permission to use "+tool+byMode):
		return Unlisted
	case namesDeny(tool, response), lacksDeniedTool(tool, response):
		return DenyRule
	case strings.HasPrefix(tool, "mcp__") && strings.HasPrefix(response, noSuchTool+tool):
		return NoTool
	case strings.HasPrefix(response, hookError(tool)):
		return OtherHook
	case blocksOutsideRead(tool, response):
		return Setting
	}
	return ""
}

func namesDeny(tool, response string) bool {
	starts := func(prefix string) bool { return strings.HasPrefix(response, prefix) }
	// Monitor's command is judged by the rules for Bash, and refused in Bash's name.
	openings := []string{
		"Permission to use " + tool + " ",
		"Permission to use Bash with command ",
		"Permission to read ",
		"Permission to edit ",
	}
	deniesCall := slices.ContainsFunc(openings, starts) && strings.HasSuffix(response, " has been denied.")
	deniesAgent := starts("Agent type '") && strings.Contains(response, "' has been denied by permission rule '")
	return deniesCall || deniesAgent || slices.ContainsFunc(ownWordings, starts)
}

// noSuchTool starts the answer to a call of a tool that Claude Code does not have.
const noSuchTool = "<tool_use_error>Error: No such tool available: "

// lacksDeniedTool reports whether the tool is missing because it is denied whole.
// Claude Code says so of its own tools. For an MCP tool, see [blameDenies].
func lacksDeniedTool(tool, response string) bool {
	rest, missing := strings.CutPrefix(response, noSuchTool+tool)
	return missing && strings.Contains(rest, " is disabled ")
}

// blocksOutsideRead recognises a refusal that starts with the path, where the text of a
// file would start with a line number.
func blocksOutsideRead(tool, response string) bool {
	return !runsCommand(tool) && strings.HasPrefix(response, "/") && !strings.Contains(response, "\n") &&
		strings.Contains(response, "; the permissions.blockReadsOutsideWorkingDirectories setting blocks ")
}

func runsCommand(tool string) bool {
	return tool == "Bash" || tool == "PowerShell" || tool == "Monitor"
}

// refusedHosts returns each HOST:PORT that the sandbox kept a command from. Claude
// Code lists them in a block at the end of the command's output.
func refusedHosts(tool, response string) []string {
	// A scan of many ports would otherwise fill the log.
	const maxHosts = 50
	start := strings.LastIndex(response, "<sandbox_violations>\n")
	if start < 0 || !runsCommand(tool) {
		return nil
	}
	var hosts []string
	for line := range strings.Lines(response[start:]) {
		rest, refused := strings.CutPrefix(strings.TrimSpace(line), "deny network-outbound ")
		host, _, _ := strings.Cut(rest, " ")
		if refused && len(hosts) < maxHosts && !slices.Contains(hosts, host) {
			hosts = append(hosts, host)
		}
	}
	return hosts
}
