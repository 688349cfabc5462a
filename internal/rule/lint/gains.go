package lint

import (
	"slices"

	"fleet/internal/rule"
)

// harmlessFlaws leave a rule able to match. A misplaced colon can still match a command that has one, or an IPv6
// address, and a build may have a tool that fleet does not know.
var harmlessFlaws = []FlawKind{"", UnknownTool, ColonStar, DomainRule}

// GrantsSomething is false for an allow that provably has no effect.
func GrantsSomething(allow rule.Rule) bool {
	tool, _ := rule.LookupTool(allow.Tool())
	mayMatch := slices.Contains(harmlessFlaws, FindFlaw(allow, rule.Allow, rule.Place{}).Kind)
	return mayMatch && !allow.CarvesOut() && tool.Unlisted != rule.Yes && tool.Name != "AskUserQuestion"
}

// GainsFrom reports whether one more allow may let through a call that the set refuses.
func GainsFrom(set *rule.Set, allow rule.Rule) bool {
	_, allowed := set.ProvablyCovers(rule.Allow, allow)
	_, denied := set.Overrules(allow)
	return GrantsSomething(allow) && !allowed && !denied
}
