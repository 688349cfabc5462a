package rule

import (
	"slices"
	"strings"
	"unicode"

	"fleet/internal/rule/lazyregexp"
)

// SkipCause is why Claude Code refuses to load a rule.
type SkipCause uint8

// The causes, in the order in which they are looked for.
const (
	// NotSkipped means that the rule loads.
	NotSkipped SkipCause = iota
	// SkipMalformed means that the rule is neither Tool nor Tool(specifier).
	SkipMalformed
	// SkipToolGlob means that an allow has a * in its tool's name, outside one named MCP server.
	SkipToolGlob
	// SkipMCPParameter means that a deny of an MCP tool names a parameter, which 2.1.282 does not take.
	SkipMCPParameter
	// SkipMCPSpecifier means that an MCP rule has parentheses.
	SkipMCPSpecifier
	// SkipLowerCase means that the tool's name starts in lower case.
	SkipLowerCase
	// SkipSearchWildcard means that a WebSearch rule has a wildcard.
	SkipSearchWildcard
	// SkipNotDomain means that a WebFetch rule is not written domain:HOST.
	SkipNotDomain
	// SkipEscapedParenthesis means that a backslash escapes the closing parenthesis.
	SkipEscapedParenthesis
	// SkipEmptyPrefix means that no command stands before :*.
	SkipEmptyPrefix
	// SkipPrefixInPath means that a path holds :*.
	SkipPrefixInPath
)

// oddlyNamed matches a rule such as "Bash (x)", which Claude Code silently loads for a tool that does not exist.
var oddlyNamed = lazyregexp.New(`(?s)^[^()a-z][^()]*(\(.+\))?$`)

// validatedAsPath lists the tools whose specifier Claude Code validates as a path, even if it never consults it.
var validatedAsPath = []string{"Edit", "Glob", "NotebookEdit", "NotebookRead", "Read", "Write"}

// Skipped reports whether Claude Code refuses to load r. An interactive start then stops at a dialog that warns of it.
func (r Rule) Skipped(list List) bool {
	if !r.WellFormed() && oddlyNamed().MatchString(r.text) {
		return list == Allow && r.SkippedInAllow()
	}
	return r.SkipCause(list) != NotSkipped
}

// SkipCause returns the first reason why r has no effect in a list.
func (r Rule) SkipCause(list List) SkipCause {
	_, _, isMCP := r.MCP()
	switch {
	case !r.WellFormed():
		return SkipMalformed
	case list == Allow && r.SkippedInAllow():
		return SkipToolGlob
	case isMCP && list != Allow && strings.Contains(r.Spec(), ":"):
		return SkipMCPParameter
	case isMCP && r.Spec() != "":
		return SkipMCPSpecifier
	case r.LacksCapital():
		return SkipLowerCase
	case r.IsWholeTool():
		return NotSkipped
	}
	return r.specifierSkipCause()
}

func (r Rule) specifierSkipCause() SkipCause {
	spec := r.Spec()
	finalBackslashes := len(spec) - len(strings.TrimRight(spec, `\`))
	switch {
	case r.Tool() == "WebSearch" && strings.ContainsAny(spec, "*?"):
		return SkipSearchWildcard
	case r.Tool() == "WebFetch" && (!strings.HasPrefix(spec, "domain:") || strings.Contains(spec, "://")):
		return SkipNotDomain
	case finalBackslashes%2 == 1:
		return SkipEscapedParenthesis
	case r.text == "Bash(:*)":
		return SkipEmptyPrefix
	case strings.Contains(spec, ":*") && slices.Contains(validatedAsPath, r.Tool()):
		return SkipPrefixInPath
	}
	return NotSkipped
}

// SkippedInAllow reports whether r has a tool glob that Claude Code honours only
// in deny. In allow, a glob must stay inside one named MCP server.
func (r Rule) SkippedInAllow() bool {
	beforeGlob, _, hasGlob := strings.Cut(r.Tool(), "*")
	server, isMCP := strings.CutPrefix(beforeGlob, mcpPrefix)
	return hasGlob && (!isMCP || !strings.Contains(server, "__"))
}

// LacksCapital reports whether Claude Code skips r as a tool's name in lower case.
// Only an underscore excuses that, so mcp* is skipped and mcp__* is not.
func (r Rule) LacksCapital() bool {
	tool := r.Tool()
	return tool != "" && unicode.IsLower(rune(tool[0])) && !strings.Contains(tool, "_")
}
