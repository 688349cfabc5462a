package suggest

import (
	"cmp"
	"slices"

	"fleet/internal/distinct"
	"fleet/internal/rule"
)

// Report is what a role's calls say about its rules.
type Report struct {
	// Add has the most useful rule first, which is [AnyCommand] if that is offered.
	Add []Suggestion `json:"add"`
	// Confine holds what a confined role's sandbox lacked.
	Confine []Opening `json:"confine,omitempty"`
	// BashWithheld says why [AnyCommand] is not offered to a confined role whose commands do not converge.
	BashWithheld string `json:"bash_withheld,omitempty"`
	// Unused are the allows that no call matched, in the role's order.
	Unused []rule.Rule `json:"unused"`
	// Unsolved has the most frequent call first.
	Unsolved []Unsolved `json:"unsolved"`
	// Refused counts the calls that the role's present rules do not allow, and Solved those that Add would.
	Refused int `json:"refused"`
	Solved  int `json:"solved"`
	// Skipped counts the refused calls that there was no room to look at.
	Skipped int `json:"skipped"`

	advice map[RecordedCall]Advice
}

// Suggestion is a rule to add.
type Suggestion struct {
	Rule rule.Rule `json:"rule"`
	// Calls counts the refused calls that need the rule, and that run once every suggestion is added.
	Calls   int       `json:"calls"`
	Example rule.Call `json:"example"`
	// Denies must be added with the rule. They refuse its options that run another program or publish.
	Denies []rule.Rule `json:"denies,omitempty"`

	wide bool
	// exampleParts is how many new rules the example needs.
	exampleParts int
}

// Unsolved is a call that stays refused.
type Unsolved struct {
	Call  rule.Call `json:"call"`
	Count int       `json:"count"`
	Obstacle
}

// Advice holds the rules that one call needs, or else what stands in its way.
type Advice struct {
	Rules []rule.Rule
	// Denies must be added with Rules.
	Denies []rule.Rule
	Obstacle
}

// Advice returns what the report says about one call. It is empty if the role may make the call.
func (r *Report) Advice(c RecordedCall) Advice { return r.advice[c] }

// Allows returns the suggested allows.
func (r *Report) Allows() []rule.Rule {
	allows := make([]rule.Rule, len(r.Add))
	for i, suggestion := range r.Add {
		allows[i] = suggestion.Rule
	}
	return allows
}

// Denies returns the denies that come with the suggested rules, each once.
func (r *Report) Denies() []rule.Rule {
	var denies []rule.Rule
	for _, s := range r.Add {
		denies = distinct.Append(denies, s.Denies...)
	}
	return denies
}

func (r *Report) count(c RecordedCall, times int, advice Advice, added map[rule.Rule]*Suggestion) {
	r.advice[c] = advice
	r.Refused += times
	if len(advice.Rules) == 0 {
		r.Unsolved = append(r.Unsolved, Unsolved{shown(c.Call), times, advice.Obstacle})
		return
	}
	r.Solved += times
	for _, needed := range advice.Rules {
		s := added[needed]
		// The best example needs no other new rule, and is short.
		if s.Example.IsZero() || cmp.Or(len(advice.Rules)-s.exampleParts, len(c.Input)-len(s.Example.Input)) < 0 {
			s.Example = c.Call
			s.exampleParts = len(advice.Rules)
		}
		s.Calls += times
	}
}

func (r *Report) sort(added map[rule.Rule]*Suggestion) {
	r.Add = []Suggestion{}
	for _, s := range added {
		if !s.Example.IsZero() {
			s.Example = shown(s.Example)
			r.Add = append(r.Add, *s)
		}
	}
	// Of two rules that are needed as often, a wildcard will serve more calls to come.
	rank := func(s Suggestion) int {
		if s.wide {
			return 0
		}
		return 1
	}
	slices.SortFunc(r.Add, func(a, b Suggestion) int {
		return cmp.Or(b.Calls-a.Calls, rank(a)-rank(b), cmp.Compare(a.Rule.String(), b.Rule.String()))
	})
	if i := slices.Index(r.Allows(), AnyCommand); i > 0 {
		r.Add = slices.Concat(r.Add[i:i+1], r.Add[:i], r.Add[i+1:])
	}
	r.Unsolved = mergeAlike(r.Unsolved, func(u *Unsolved) (string, *int) {
		return u.Call.String() + "\x00" + u.Why, &u.Count
	})
}

// mergeAlike sums the counts of the items that read the same, and puts the most frequent first.
func mergeAlike[T any](items []T, parts func(*T) (text string, count *int)) []T {
	merged := []T{}
	places := map[string]int{}
	for _, item := range items {
		text, count := parts(&item)
		if i, met := places[text]; met {
			_, total := parts(&merged[i])
			*total += *count
		} else {
			places[text] = len(merged)
			merged = append(merged, item)
		}
	}
	slices.SortStableFunc(merged, func(a, b T) int {
		_, first := parts(&a)
		_, second := parts(&b)
		return *second - *first
	})
	return merged
}
