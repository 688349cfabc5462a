package confine

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"fleet/internal/policy"
	"fleet/internal/rule"
	"fleet/internal/system/realpath"
)

// HideLinkTargets hides what a deny reaches in the working tree by way of a symlink. Claude Code 2.1.282 leaves such
// files readable if the link lies in the home.
func (b *Block) HideLinkTargets(p policy.Policy, launch Workspace) {
	var limits Limits
	limits.AddDenies(launch.linkTargets(launch.hidingDenies(p)), launch)
	b.Keep(limits, launch)
}

// linkTargets returns rules for the places in the working tree to which denies lead by way of symlinks.
// It follows only the links that it can find without a search, so **/.env is tried as ./.env alone.
func (w Workspace) linkTargets(denies []rule.Rule) []rule.Rule {
	tree := cmp.Or(w.Repository.Top, w.Dir)
	var targets []rule.Rule
	for _, deny := range denies {
		pattern := deny.Glob(w.rulePlace())
		atTop := strings.Replace(pattern, "/**/", "/", 1)
		for _, form := range slices.Compact([]string{pattern, atTop}) {
			folder, rest := cutAtWildcard(form)
			if !filepath.IsAbs(folder) {
				continue
			}
			target := realpath.Of(folder)
			// The launch folder stays open, whatever is hidden around it.
			closesLaunch := realpath.Within(target, w.Dir) && (rest == "" || rest == "/**")
			if target != folder && realpath.Within(tree, target) && !closesLaunch && !HasWildcard(target) {
				targets = append(targets, rule.ForGlob("Read", target+rest))
			}
		}
	}
	return targets
}

// cutAtWildcard splits a pattern before the first of its names that has a wildcard.
func cutAtWildcard(pattern string) (literal, rest string) {
	literal = pattern
	for HasWildcard(literal) {
		literal = literal[:max(strings.LastIndex(literal, "/"), 0)]
	}
	return literal, pattern[len(literal):]
}
