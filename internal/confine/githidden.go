package confine

import (
	"slices"
	"strings"

	"fleet/internal/policy"
	"fleet/internal/rule"
	"fleet/internal/system/realpath"
)

// HiddenInRepository returns ignore patterns for what the sandbox hides in the opened repository.
func (w Workspace) HiddenInRepository(p policy.Policy) []string {
	var patterns []string
	for _, deny := range w.deniesInRepository(p) {
		patterns = append(patterns, patternBelow(w.Repository.Top, deny.Glob(w.rulePlace())))
	}
	return patterns
}

// ClosedToGit returns a function that reports whether the sandbox keeps git from replacing a file of the working
// tree, because that file is read-only or hidden.
func (w Workspace) ClosedToGit(p policy.Policy, site Site) func(path string) bool {
	block := Build(p, site, w)
	block.Keep(w.Limits, w)
	// Claude Code itself passes the role's own denies to the sandbox, so they are not in the block.
	var own Limits
	own.AddDenies(p.Deny, w)
	block.Keep(own, w)

	hiding := rule.NewSet(nil, w.deniesInRepository(p), nil, w.rulePlace())
	return func(path string) bool {
		isHidden, _ := hiding.Matches(rule.Deny, rule.Call{Tool: "Read", Input: path})
		return isHidden == rule.Yes || w.isReadOnly(block.Filesystem, path)
	}
}

func (w Workspace) rulePlace() rule.Place { return rule.Place{Project: w.Dir, Home: w.Home} }

// deniesInRepository returns the rules that hide files of the opened repository. It leaves out one that the role opens
// again in part, since git must not overlook a change that a command can make.
func (w Workspace) deniesInRepository(p policy.Policy) []rule.Rule {
	if w.Repository.Top == "" {
		return nil
	}
	denies := slices.Concat(p.Deny, w.DeniesAbove(p.Deny), w.Limits.readDenies(w))
	for _, path := range w.paths(p.Confine.List(policy.ConfineHide), w.Private) {
		denies = append(denies, ReadDeny(path))
	}
	place := w.rulePlace()
	open := slices.Concat(w.writableFolders(p), w.paths(p.Confine.List(policy.ConfineRead)))
	return slices.DeleteFunc(denies, func(deny rule.Rule) bool {
		if deny.Tool() != "Read" || patternBelow(w.Repository.Top, deny.Glob(place)) == "" {
			return true
		}
		return slices.ContainsFunc(open, func(path string) bool { return closes(deny, place, path) })
	})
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
