package suggest

import (
	"slices"
	"strings"

	"fleet/internal/policy"
	"fleet/internal/rule"
)

// usage finds the allows that can go. An allow that a call may have used is kept.
type usage struct {
	unused []rule.Rule
	place  func(string) rule.Place
	// remaining holds only the unused allows, so that one which another allow shadows is found too.
	remaining *sets
}

func newUsage(allows []rule.Rule, place func(string) rule.Place) *usage {
	u := &usage{unused: append([]rule.Rule{}, allows...), place: place}
	// A "!" rule takes paths away, so removing it would widen the role.
	u.drop(rule.Rule.CarvesOut)
	u.remaining = newSets(policy.Policy{Allow: slices.Clone(u.unused)}, place)
	return u
}

// drop takes the used allows off the list, and reports whether there were any.
func (u *usage) drop(used func(rule.Rule) bool) bool {
	before := len(u.unused)
	if u.unused = slices.DeleteFunc(u.unused, used); len(u.unused) == before {
		return false
	}
	u.remaining = newSets(policy.Policy{Allow: slices.Clone(u.unused)}, u.place)
	return true
}

// mark notes the allows that a call matched, given its verdict. A call that was refused
// still uses the allows of its other parts, which it will need once it is solved.
func (u *usage) mark(c Call, v rule.Verdict) {
	if len(u.unused) == 0 {
		return
	}
	named := credited(v)
	u.drop(func(r rule.Rule) bool { return slices.Contains(named, r) || v.Allowed == rule.Unknown && mayRun(c, r) })
	for _, part := range append(slices.Clip(v.Parts), rule.Part{Call: c.Call}) {
		for again := true; again; {
			answer, matched := u.remaining.at(c.Project).Matches(rule.Allow, part.Call)
			// Any command rule may match a line that cannot be taken apart, so mayRun decides those.
			counts := answer == rule.Yes || answer == rule.Unknown && !matched.IsCommand()
			again = counts && u.drop(func(r rule.Rule) bool { return r == matched })
		}
	}
}

// mayRun reports whether an allow could bear on a command line that the model cannot judge.
func mayRun(c Call, allow rule.Rule) bool {
	if tool, _ := rule.LookupTool(c.Tool); tool.Subject != rule.CommandSubject {
		return false
	}
	if allow.IsPath() {
		return strings.ContainsAny(c.Input, "<>")
	}
	words, _ := allow.Words()
	return allow.IsCommand() && !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(c.Input, word) })
}
