package change

import (
	"path"
	"slices"

	"fleet/internal/rule"
)

// AddExamples gives each change that widens a call that was refused and would be allowed,
// where the model is sure of one. The changes are those that [States.Changes] returned.
// It stops after limit searches, and returns how many it made.
func (s States) AddExamples(changes []Change, limit int) (searches int) {
	before := s.model(s.approved()).here
	after := s.model(s.Wanted).here
	for i, c := range changes {
		if searches < limit && c.Effect == Widens && slices.Contains([]Kind{Allow, Deny, Directory}, c.Kind) {
			changes[i].Example = firstGain(before(), after(), s.candidates(c, before(), after()))
			searches++
		}
	}
	return searches
}

func firstGain(before, after *rule.Set, calls []rule.Call) rule.Call {
	for _, candidate := range calls {
		// What is printed must be the gain, with no parameter that the text leaves out.
		call, err := rule.ParseCall(candidate.String())
		if err == nil && before.Judge(call).Allowed == rule.No && after.Judge(call).Allowed == rule.Yes {
			return call
		}
	}
	return rule.Call{}
}

// candidates returns calls that c may let through, the most readable first.
func (s States) candidates(c Change, before, after *rule.Set) []rule.Call {
	switch {
	case c.Kind == Directory:
		return []rule.Call{{Tool: "Read", Input: path.Join(c.Value, "x")}}
	case c.Op == Reorder:
		var calls []rule.Call
		for _, r := range slices.Concat(s.Wanted.Allow, s.Wanted.Deny) {
			if r.CarvesOut() {
				calls = append(calls, allowedAmong(after, r)...)
			}
		}
		return calls
	}
	r := rule.Parse(c.Value)
	if c.Kind == Allow && !r.CarvesOut() {
		_, _, outside := before.Covers(rule.Allow, r)
		return append(r.Examples(after.Place()), outside)
	}
	_, _, outside := after.Covers(rule.Deny, r)
	return append(allowedAmong(after, r), outside)
}

// allowedAmong returns calls that r names: its own plain examples, and then those that an allow names too.
func allowedAmong(set *rule.Set, r rule.Rule) []rule.Call {
	calls := slices.Clip(r.Examples(set.Place()))
	for _, overlap := range set.Overlapping(rule.Allow, r.Uncarved()) {
		calls = append(calls, overlap.Example)
	}
	return calls
}
