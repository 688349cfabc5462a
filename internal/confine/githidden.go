package confine

import (
	"slices"
	"strings"

	"fleet/internal/policy"
	"fleet/internal/rule"
	"fleet/internal/system/realpath"
)

// HiddenFiles is what the sandbox hides in the opened repository.
type HiddenFiles struct {
	parts []hiddenPart
}

// hiddenPart is what one deny hides.
type hiddenPart struct {
	// pattern is the deny as a line of an ignore file.
	pattern string
	deny    *rule.Set
	// reopened holds the paths under the deny that the role opens again.
	reopened []string
}

// HiddenInRepository returns what the sandbox hides in the opened repository.
func (w Workspace) HiddenInRepository(p policy.Policy) HiddenFiles {
	var hidden HiddenFiles
	if w.Repository.Top == "" {
		return hidden
	}
	place := w.rulePlace()
	open := slices.Concat(w.writableFolders(p), w.paths(p.Confine.List(policy.ConfineRead)))
	denies := w.hidingDenies(p)
	for _, deny := range slices.Concat(denies, w.linkTargets(denies)) {
		pattern := patternBelow(w.Repository.Top, deny.Glob(place))
		if pattern == "" {
			continue
		}
		isElsewhere := func(path string) bool { return !closes(deny, place, path) }
		hidden.parts = append(hidden.parts, hiddenPart{
			pattern:  pattern,
			deny:     rule.NewSet(nil, []rule.Rule{deny}, nil, place),
			reopened: slices.DeleteFunc(slices.Clone(open), isElsewhere),
		})
	}
	return hidden
}

// Has reports whether a file is hidden.
func (h HiddenFiles) Has(path string) bool {
	return slices.ContainsFunc(h.parts, func(part hiddenPart) bool {
		answer, _ := part.deny.Matches(rule.Deny, rule.Call{Tool: "Read", Input: path})
		return answer == rule.Yes && !anyHolds(part.reopened, path)
	})
}

// Candidates returns ignore patterns that match each hidden file, and may match some that the role opens again.
func (h HiddenFiles) Candidates() []string {
	var patterns []string
	for _, part := range h.parts {
		patterns = append(patterns, part.pattern)
	}
	return patterns
}

// Ignores returns ignore patterns that match only hidden files, since git must not overlook work in a reopened path.
func (h HiddenFiles) Ignores() []string {
	var patterns []string
	for _, part := range h.parts {
		if len(part.reopened) == 0 {
			patterns = append(patterns, part.pattern)
		}
	}
	return patterns
}

// ClosedToGit returns a function that reports whether the sandbox keeps git from replacing a file of the working
// tree, because that file is read-only or hidden.
func (w Workspace) ClosedToGit(p policy.Policy, site Site) func(path string) bool {
	files := Build(p, site, w).Filesystem
	files.DenyWrite = slices.Concat(files.DenyWrite, w.deniedWrites(p))
	hidden := w.HiddenInRepository(p)
	return func(path string) bool { return hidden.Has(path) || w.isReadOnly(files, path) }
}

// hidingDenies returns a Read rule for everything that hides files from commands.
func (w Workspace) hidingDenies(p policy.Policy) []rule.Rule {
	denies := slices.Concat(p.Deny, w.DeniesAbove(p.Deny), w.Limits.readDenies(w))
	denies = slices.DeleteFunc(denies, func(deny rule.Rule) bool { return deny.Tool() != "Read" })
	for _, path := range w.paths(p.Confine.List(policy.ConfineHide), w.Private) {
		denies = append(denies, ReadDeny(path))
	}
	return denies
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
