package confine

import (
	"fleet/internal/rule"
)

// ReadDeny returns the rule that closes a hidden path to the Read tool.
func ReadDeny(path string) rule.Rule { return rule.ForPath("Read", path) }

// deniedReads returns the patterns of the denies on Read that match at any depth. Claude
// Code passes those to the sandbox itself, but only for the top folder.
func deniedReads(denies []rule.Rule, launch Launch) []string {
	var patterns []string
	for _, r := range denies {
		if r.Tool() == "Read" && r.AtAnyDepth() {
			patterns = append(patterns, r.Glob(rule.Place{Project: launch.Dir}))
		}
	}
	return patterns
}
