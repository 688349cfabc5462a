package rule

import (
	"errors"
	"slices"

	"fleet/internal/rule/glob"
	"fleet/internal/rule/shell"
)

// Can reports whether the set allows some call that r matches, with such a call and the
// allow that lets it run. The allow is zero if the call needs none.
func (s *Set) Can(r Rule) (Answer, Rule, Call) {
	if _, overruled := s.Overrules(r); overruled {
		return No, Rule{}, Call{}
	}
	answer := No
	calls := r.Examples(s.at)
	for _, overlap := range s.Overlapping(Allow, r) {
		escaping, possible := s.escapingDenies(r, overlap.Rule)
		calls = slices.Concat([]Call{overlap.Example}, calls, escaping)
		if possible {
			answer = Unknown
		}
	}
	query := r.alone(Deny, s.at)
	for _, call := range slices.Concat(calls, s.unlistedCalls(r)) {
		if matches, _ := query.Matches(Deny, call); call.IsZero() || matches != Yes {
			continue
		}
		v := s.Judge(call)
		if v.Allowed == Yes {
			return Yes, v.Rule, call
		}
		answer = answer.or(v.Allowed)
	}
	return answer, Rule{}, Call{}
}

// escapingDenies returns calls that r and an allow both match and that no deny does. It
// also reports whether there could be any.
func (s *Set) escapingDenies(r, allow Rule) (calls []Call, possible bool) {
	for _, t := range r.terms(Deny, s.at) {
		denied := s.deny()[t.field].sureOverlaps(t)
		for _, other := range allow.terms(Allow, s.at) {
			var also []glob.Pattern
			if other.field.sharesTextsWith(t.field) {
				also = append(also, other.pattern)
			}
			text, err := t.find(also, denied)
			if err == nil {
				calls = append(calls, t.calls(text, s.at)...)
			}
			possible = possible || !errors.Is(err, glob.ErrNone)
		}
	}
	return calls, possible
}

// unlistedCalls returns calls that need no rule, and that r may match.
func (s *Set) unlistedCalls(r Rule) (calls []Call) {
	if r.IsPath() {
		project := ForFolder("Read", s.at.project(), s.at).alone(Deny, s.at)
		for _, overlap := range project.Overlapping(Deny, r) {
			calls = append(calls, overlap.Example)
		}
	}
	if r.Tool() == "Bash" {
		l := r.alone(Deny, s.at).deny()[bashField]
		for _, name := range shell.Readers() {
			if l == nil || l.match(name).answer == Yes {
				calls = append(calls, Call{Tool: "Bash", Input: name})
			}
		}
	}
	return calls
}

// sureOverlaps returns the patterns that may share a text with t, and that no doubt or "!" rule weakens.
func (l *termList) sureOverlaps(t term) (patterns []glob.Pattern) {
	if l == nil || l.carveOuts {
		return nil
	}
	for _, i := range l.index.MayOverlap(t.pattern) {
		if !l.terms[i].unsure {
			patterns = append(patterns, l.terms[i].pattern)
		}
	}
	return patterns
}
