// Package policy is the vocabulary that the rest of fleet shares: rules, the
// part of a settings file that fleet owns, and a role with its layers resolved.
package policy

import (
	"slices"
	"strings"
)

// Rule is a Claude Code permission rule, Tool or Tool(specifier), as written.
type Rule string

// PlanMode is denied in every role, because entering plan mode leaves dontAsk.
const PlanMode Rule = "EnterPlanMode"

// Tool returns the part before the parentheses.
func (r Rule) Tool() string {
	tool, _, _ := strings.Cut(string(r), "(")
	return tool
}

// Spec returns what stands between the parentheses, or "" for a bare tool.
func (r Rule) Spec() string {
	_, rest, _ := strings.Cut(string(r), "(")
	return strings.TrimSuffix(rest, ")")
}

// WellFormed reports whether r is Tool or Tool(…). It may still match nothing.
func (r Rule) WellFormed() bool {
	tool, rest, hasSpec := strings.Cut(string(r), "(")
	if tool == "" || strings.ContainsFunc(tool, notInToolName) || strings.ContainsRune(rest, 0) {
		return false
	}
	return !hasSpec || len(rest) > 1 && strings.HasSuffix(rest, ")")
}

func notInToolName(c rune) bool {
	alphanumeric := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
	return !alphanumeric && !strings.ContainsRune("_-.:*", c)
}

// IsCommand reports whether the specifier is a command line.
func (r Rule) IsCommand() bool {
	tool := r.Tool()
	return tool == "Bash" || tool == "PowerShell"
}

// IsPath reports whether the specifier is a path that Claude Code consults.
func (r Rule) IsPath() bool {
	tool := r.Tool()
	return tool == "Read" || tool == "Edit"
}

// CarvesOut reports whether r is a "!" rule, which takes paths back out of the
// rules before it and so makes the order of its list matter.
func (r Rule) CarvesOut() bool {
	return strings.HasPrefix(r.Spec(), "!") && !r.IsCommand()
}

// Repeats reports whether appending r to list would add nothing, because it
// already stands there and nothing since has worked against it.
func Repeats(list []Rule, r Rule) bool {
	i := LastIndex(list, r)
	return i >= 0 && (i == len(list)-1 || !r.CarvesOut() && !slices.ContainsFunc(list[i+1:], Rule.CarvesOut))
}

// LastIndex returns the place of r's last copy, the one that decides, or -1.
func LastIndex(list []Rule, r Rule) int {
	for i, other := range slices.Backward(list) {
		if other == r {
			return i
		}
	}
	return -1
}
