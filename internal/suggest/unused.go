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
	remaining *ruleSets
	// words holds the words that each command allow's commands start with.
	words map[rule.Rule][]string
}

func newUsage(allows []rule.Rule, place func(string) rule.Place) *usage {
	u := &usage{place: place, words: map[rule.Rule][]string{}}
	for _, allow := range allows {
		u.words[allow], _ = allow.Words()
	}
	// A "!" rule takes paths away, so removing it would widen the role.
	u.setUnused(slices.DeleteFunc(append([]rule.Rule{}, allows...), rule.Rule.CarvesOut))
	return u
}

func (u *usage) setUnused(allows []rule.Rule) {
	u.unused = allows
	u.remaining = newRuleSets(policy.Policy{Allow: allows}, u.place)
}

// mark takes the allows that a call matched off the list, given its verdict.
func (u *usage) mark(c RecordedCall, v rule.Verdict) {
	for used := u.usedBy(c, v); len(used) > 0; used = u.usedBy(c, v) {
		isUsed := func(r rule.Rule) bool { return slices.Contains(used, r) }
		u.setUnused(slices.DeleteFunc(slices.Clone(u.unused), isUsed))
	}
}

// usedBy returns some of the listed allows that a call matched, if there are any. A call that
// was refused still uses the allows of its other parts, which it will need once it is solved.
func (u *usage) usedBy(c RecordedCall, v rule.Verdict) (used []rule.Rule) {
	named := rulesOfVerdict(v)
	for _, r := range u.unused {
		if slices.Contains(named, r) || (v.Allowed == rule.Unknown && u.mayRun(c, r)) {
			used = append(used, r)
		}
	}
	if len(used) > 0 || len(u.unused) == 0 {
		return used
	}
	mayRunPart := slices.ContainsFunc(u.unused, func(r rule.Rule) bool { return r.IsCommand() && u.mayRun(c, r) })
	for _, part := range append(slices.Clip(v.Parts), rule.Part{Call: c.Call}) {
		// Any other rule that matches one command of a line matches the whole call too.
		if len(part.Words) > 0 && !mayRunPart {
			continue
		}
		answer, matched := u.remaining.at(c.Project).Matches(rule.Allow, part.Call)
		// Any command rule may match a line that cannot be taken apart, so mayRun decides those.
		mayMatch := answer == rule.Unknown && !matched.IsCommand()
		if !matched.IsZero() && (answer == rule.Yes || mayMatch) {
			used = append(used, matched)
		}
	}
	return used
}

// mayRun reports whether an allow could bear on a command line that the model cannot judge.
func (u *usage) mayRun(c RecordedCall, allow rule.Rule) bool {
	if tool, _ := rule.LookupTool(c.Tool); tool.Subject != rule.CommandSubject {
		return false
	}
	if allow.IsPath() {
		return strings.ContainsAny(c.Input, "<>")
	}
	isMissing := func(word string) bool { return !strings.Contains(c.Input, word) }
	return allow.IsCommand() && !slices.ContainsFunc(u.words[allow], isMissing)
}
