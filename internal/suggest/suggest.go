// Package suggest learns from a role's recorded calls: which rules they need, which
// allows they never use, and which of them a change would decide otherwise.
//
// A model chose the calls, and may have been steered. So a wildcard is offered only where
// the words before it settle what a command does, and any doubt means a narrower rule or none.
// Package rule judges every call, and confirms that each suggested rule has its effect.
package suggest

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"fleet/internal/policy"
	"fleet/internal/rule"
)

// Role is a role and its surroundings.
type Role struct {
	*policy.Role
	// Place describes the folder that a session started in.
	Place func(project string) rule.Place
	// Objection says why the role must not gain an allow, or returns "".
	Objection func(allow rule.Rule) string
}

// Report is what a role's calls say about its rules.
type Report struct {
	// Add has the most useful rule first.
	Add []Suggestion `json:"add"`
	// Unused are the allows that no call matched, in the role's order.
	Unused []rule.Rule `json:"unused"`
	// Unsolved has the most frequent call first.
	Unsolved []Unsolved `json:"unsolved"`
	// Refused counts the calls that the role's present rules do not allow, and Solved those that Add would.
	Refused int `json:"refused"`
	Solved  int `json:"solved"`
	// Skipped counts the refused calls that there was no room to look at.
	Skipped int `json:"skipped"`

	advice map[Call]Advice
}

// Suggestion is a rule to add.
type Suggestion struct {
	Rule rule.Rule `json:"rule"`
	// Calls counts the refused calls that need the rule, and that run once every suggestion is added.
	Calls   int       `json:"calls"`
	Example rule.Call `json:"example"`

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
	Obstacle
}

// Advice returns what the report says about one call. It is empty if the role may make the call.
func (r *Report) Advice(c Call) Advice { return r.advice[c] }

// maxKept bounds the memory that refused calls take: some 50,000 different ones.
const maxKept = 16 << 20

// Suggester gathers one role's calls.
type Suggester struct {
	role          Role
	current       *sets
	commandDenies []commandDeny
	objections    map[rule.Rule]Obstacle
	usage         *usage

	refused       map[Call]Use
	size, skipped int
}

// New returns a suggester that has seen no call.
func New(role Role) *Suggester {
	return &Suggester{
		role: role, current: newSets(role.Policy, role.Place), commandDenies: commandDenies(role.Deny),
		objections: map[rule.Rule]Obstacle{}, usage: newUsage(role.Allow, role.Place), refused: map[Call]Use{},
	}
}

// Add takes note of a call.
func (s *Suggester) Add(c Call, use Use) {
	if kept, ok := s.refused[c]; ok {
		s.refused[c] = kept.plus(use)
		return
	}
	v := s.current.judge(c)
	s.usage.mark(c, v)
	tool, _ := rule.LookupTool(c.Tool)
	switch {
	case v.Allowed == rule.Yes && use.Blocked == Obstacle{}:
	case v.Allowed == rule.Unknown && tool.Subject != rule.CommandSubject && !use.Refused:
		// Most skills and many tools need no rule, and only a refusal shows which do.
	case s.size+c.size() > maxKept:
		s.skipped += use.Count
	default:
		s.refused[c], s.size = use, s.size+c.size()
	}
}

// Report chooses the rules. It fails only if ctx ends.
func (s *Suggester) Report(ctx context.Context) (*Report, error) {
	calls := slices.SortedFunc(maps.Keys(s.refused), compareCalls)
	wide := s.chooseWide(ctx, calls)
	exact := s.chooseExact(ctx, calls, s.with(wide))
	final := s.with(slices.Concat(wide, exact))

	report := &Report{Unused: s.usage.unused, Skipped: s.skipped, Refused: s.skipped, advice: map[Call]Advice{}}
	added := map[rule.Rule]*Suggestion{}
	for i, r := range slices.Concat(wide, exact) {
		added[r] = &Suggestion{Rule: r, wide: i < len(wide)}
	}
	for _, c := range calls {
		if ctx.Err() != nil {
			break
		}
		advice := s.advise(final, c, added)
		report.count(c, s.refused[c].Count, advice, added)
	}
	report.sort(added)
	return report, context.Cause(ctx)
}

// with returns the role's rules with more allows.
func (s *Suggester) with(allows []rule.Rule) *sets {
	p := s.role.Policy
	p.Allow = slices.Concat(p.Allow, allows)
	return newSets(p, s.role.Place)
}

// eachNeed visits what keeps each call from running under some rules.
func (s *Suggester) eachNeed(ctx context.Context, calls []Call, under *sets, visit func(need, Use)) {
	for _, c := range calls {
		if use := s.refused[c]; ctx.Err() == nil && use.Blocked == (Obstacle{}) {
			for _, n := range s.needs(under.at(c.Project), c, under.judge(c)) {
				visit(n, use)
			}
		}
	}
}

func (s *Suggester) chooseWide(ctx context.Context, calls []Call) (chosen []rule.Rule) {
	type evidence struct {
		first           string
		enough, spoiled bool
	}
	var order []rule.Rule
	found := map[rule.Rule]*evidence{}
	s.eachNeed(ctx, calls, s.current, func(n need, _ Use) {
		if n.wide.IsZero() {
			return
		}
		if found[n.wide] == nil {
			found[n.wide], order = &evidence{first: n.subject}, append(order, n.wide)
		}
		e := found[n.wide]
		e.enough = e.enough || !n.needsEvidence || n.subject != e.first
		e.spoiled = e.spoiled || n.spoils
	})
	return slices.DeleteFunc(order, func(r rule.Rule) bool {
		return !found[r].enough || found[r].spoiled || s.objection(r) != Obstacle{}
	})
}

// mostSingles is how many exact rules of one kind are offered for calls that were each made
// once. More show that the arguments change with every call.
const mostSingles = 3

func (s *Suggester) chooseExact(ctx context.Context, calls []Call, under *sets) (chosen []rule.Rule) {
	var order []need
	uses := map[rule.Rule]int{}
	s.eachNeed(ctx, calls, under, func(n need, use Use) {
		if _, met := uses[n.exact]; !met && !n.exact.IsZero() {
			order = append(order, n)
		}
		uses[n.exact] += use.Count
	})
	singles := map[string]int{}
	for _, n := range order {
		if uses[n.exact] <= 1 && n.kind != "" {
			singles[n.kind]++
		}
	}
	for _, n := range order {
		worthIt := uses[n.exact] > 1 || !n.seldomRepeats && singles[n.kind] <= mostSingles
		if worthIt && s.objection(n.exact) == (Obstacle{}) {
			chosen = append(chosen, n.exact)
		}
	}
	return chosen
}

// advise judges a call with every chosen rule in place.
func (s *Suggester) advise(final *sets, c Call, added map[rule.Rule]*Suggestion) (advice Advice) {
	if blocked := s.refused[c].Blocked; blocked != (Obstacle{}) {
		return Advice{Obstacle: blocked}
	}
	v := final.judge(c)
	if v.Allowed != rule.Yes {
		n := s.needs(final.at(c.Project), c, v)[0]
		for _, r := range []rule.Rule{n.wide, n.exact} {
			if objection := s.objections[r]; objection != (Obstacle{}) {
				return Advice{Obstacle: objection}
			}
			if added[r] != nil {
				return Advice{Obstacle: s.obstacleIn(v)}
			}
		}
		return Advice{Obstacle: n.obstacle}
	}
	for _, r := range credited(v) {
		if added[r] != nil && !slices.Contains(advice.Rules, r) {
			advice.Rules = append(advice.Rules, r)
		}
	}
	if needed := slices.DeleteFunc(slices.Clone(advice.Rules), func(r rule.Rule) bool { return onlyMeetsReadOnly(r, v) }); len(needed) > 0 {
		advice.Rules = needed
	}
	return advice
}

// onlyMeetsReadOnly reports whether the parts that a rule matches would all run without it.
func onlyMeetsReadOnly(r rule.Rule, v rule.Verdict) bool {
	matches := func(readOnly bool) bool {
		return slices.ContainsFunc(v.Parts, func(part rule.Part) bool { return part.Rule == r && part.ReadOnly == readOnly })
	}
	return matches(true) && !matches(false)
}

// credited returns the rules that a verdict and its parts name.
func credited(v rule.Verdict) (rules []rule.Rule) {
	for _, part := range v.Parts {
		rules = append(rules, part.Rule)
	}
	return append(rules, v.Rule)
}

func (r *Report) count(c Call, times int, advice Advice, added map[rule.Rule]*Suggestion) {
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
			s.Example, s.exampleParts = c.Call, len(advice.Rules)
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
	rank := map[bool]int{true: 0, false: 1}
	slices.SortFunc(r.Add, func(a, b Suggestion) int {
		return cmp.Or(b.Calls-a.Calls, rank[a.wide]-rank[b.wide], cmp.Compare(a.Rule.String(), b.Rule.String()))
	})
	r.Unsolved = mergeAlike(r.Unsolved, func(u *Unsolved) (string, *int) { return u.Call.String() + "\x00" + u.Why, &u.Count })
}

// mergeAlike sums the counts of the items that read the same, and puts the most frequent first.
func mergeAlike[T any](items []T, parts func(*T) (text string, count *int)) []T {
	merged, places := []T{}, map[string]int{}
	for _, item := range items {
		text, count := parts(&item)
		if i, met := places[text]; met {
			_, total := parts(&merged[i])
			*total += *count
		} else {
			places[text], merged = len(merged), append(merged, item)
		}
	}
	slices.SortStableFunc(merged, func(a, b T) int {
		_, first := parts(&a)
		_, second := parts(&b)
		return *second - *first
	})
	return merged
}
