package confine

import (
	"path/filepath"
	"strings"

	"fleet/internal/rule"
)

// ReadDeny returns the rule that closes a hidden path to the Read tool.
func ReadDeny(path string) rule.Rule {
	if !Holds(Home, path) {
		path = "/" + path
	}
	return rule.Parse("Read(" + path + ")")
}

// deniedReads returns the paths and patterns that the denies on Read match. Claude
// Code passes them to the sandbox itself, but a bare name only for the top folder.
func deniedReads(denies []rule.Rule, launch Launch) []string {
	var patterns []string
	for _, r := range denies {
		if spec := r.Spec(); r.Tool() == "Read" && spec != "" && !r.CarvesOut() && !strings.Contains(strings.TrimPrefix(spec, "./"), "/") {
			patterns = append(patterns, filepath.Join(launch.Dir, "**", spec))
		}
	}
	return patterns
}
