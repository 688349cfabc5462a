package confine

import (
	"slices"
	"strings"

	"fleet/internal/policy"
	"fleet/internal/rule"
	"fleet/internal/system/realpath"
)

// HiddenInRepository returns ignore patterns for what the role hides in the opened repository. It leaves out a deny
// that the role opens again in part, since git must not overlook a change that a command can make.
func (w Workspace) HiddenInRepository(p policy.Policy) []string {
	if w.Repository.Top == "" {
		return nil
	}
	denies := slices.Concat(p.Deny, w.DeniesAbove(p.Deny))
	for _, path := range w.paths(p.Confine.List(policy.ConfineHide)) {
		denies = append(denies, ReadDeny(path))
	}
	place := rule.Place{Project: w.Dir, Home: w.Home}
	open := slices.Concat(w.writableFolders(p), w.paths(p.Confine.List(policy.ConfineRead)))
	var patterns []string
	for _, deny := range denies {
		if deny.Tool() != "Read" {
			continue
		}
		pattern := patternBelow(w.Repository.Top, deny.Glob(place))
		if pattern != "" && !slices.ContainsFunc(open, func(path string) bool { return closes(deny, place, path) }) {
			patterns = append(patterns, pattern)
		}
	}
	return patterns
}

// patternBelow returns a pattern that starts at the root as one that starts at a folder, or "" if it is about another.
func patternBelow(folder, pattern string) string {
	if rest, isBelow := strings.CutPrefix(pattern, folder+"/"); isBelow {
		return "/" + rest
	}
	if above, rest, found := strings.Cut(pattern, "/**/"); found && realpath.Within(above+"/", folder) {
		return "/**/" + rest
	}
	return ""
}

// closes reports whether a deny may cover a file or a folder.
func closes(deny rule.Rule, place rule.Place, path string) bool {
	if literal, whole := deny.LiteralPath(place); whole {
		return realpath.Within(literal, path)
	}
	rules := rule.NewSet(nil, []rule.Rule{deny}, nil, place)
	answer, _ := rules.Matches(rule.Deny, rule.Call{Tool: "Read", Input: path})
	return answer != rule.No
}
