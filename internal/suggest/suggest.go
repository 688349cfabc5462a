// Package suggest learns from a role's recorded calls: which rules they need, which
// allows they never use, and which of them a change would decide otherwise.
//
// A model chose the calls, and may have been steered. So a wildcard is offered only for a command that fleet
// knows, together with denies for its options that run another program or publish. Any
// doubt means a narrower rule or none.
// Package rule judges every call, and confirms that each suggested rule has its effect.
package suggest

import (
	"context"
	"maps"
	"slices"
	"sync"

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

// maxKept is how many bytes of refused calls are kept, which is about 50,000 different calls.
const maxKept = 16 << 20

// Suggester gathers one role's calls.
type Suggester struct {
	role          Role
	current       *ruleSets
	commandDenies []commandDeny
	objections    map[rule.Rule]Obstacle
	usage         *usage

	// safeguards caches the denies that each wildcard needs.
	safeguards   map[rule.Rule]safeguard
	safeguardsMu sync.Mutex

	// waiting holds the calls that have not been judged yet. Their uses stay apart,
	// since one that ran must not be counted with a later one that a hook refused.
	waiting     map[RecordedCall][]Use
	waitingSize int
	// judging is the batch that is judged while the next is read. It has usage and the fields below to itself.
	judging sync.WaitGroup

	refused       map[RecordedCall]Use
	size, skipped int

	// commands counts the Bash calls, and toolchains the allowed ones that ran each toolchain.
	commands   int
	toolchains map[string]int
}

// New returns a suggester that has seen no call.
func New(role Role) *Suggester {
	return &Suggester{
		role:          role,
		current:       newRuleSets(role.Policy, role.Place),
		commandDenies: commandDenies(role.Deny),
		objections:    map[rule.Rule]Obstacle{},
		usage:         newUsage(role.Allow, role.Place),
		safeguards:    map[rule.Rule]safeguard{},
		waiting:       map[RecordedCall][]Use{},
		refused:       map[RecordedCall]Use{},
		toolchains:    map[string]int{},
	}
}

// Add takes note of a call.
func (s *Suggester) Add(c RecordedCall, use Use) {
	s.waiting[c] = append(s.waiting[c], use)
	s.waitingSize += c.size()
	if s.waitingSize > maxBatch {
		s.startJudging(context.Background())
	}
}

// startJudging has the waiting calls judged in the background, once the batch before them is done.
func (s *Suggester) startJudging(ctx context.Context) {
	batch := s.waiting
	s.waiting = map[RecordedCall][]Use{}
	s.waitingSize = 0
	s.judging.Wait()
	s.judging.Go(func() { s.judge(ctx, batch) })
}

// judge judges a batch of calls, so that every core has work.
func (s *Suggester) judge(ctx context.Context, batch map[RecordedCall][]Use) {
	for c, uses := range batch {
		if s.countUses(c, uses) {
			delete(batch, c)
		}
	}
	type judged struct {
		rule.Verdict
		usesAllow bool
	}
	inOrder(ctx, slices.SortedFunc(maps.Keys(batch), compareCalls), func(c RecordedCall) judged {
		v := s.current.judge(c)
		return judged{v, len(s.usage.usedBy(c, v)) > 0}
	}, func(c RecordedCall, j judged) {
		if j.usesAllow {
			s.usage.mark(c, j.Verdict)
		}
		for _, use := range batch[c] {
			s.keepIfRefused(c, use, j.Allowed)
			if j.Allowed == rule.Yes && use.Blocked == (Obstacle{}) {
				countToolchains(s.toolchains, j.Verdict, use.Count)
			}
		}
	})
}

// countUses counts the uses of a call, and reports whether it is known to be refused and so needs no verdict.
func (s *Suggester) countUses(c RecordedCall, uses []Use) (isKnown bool) {
	_, isKnown = s.refused[c]
	for _, use := range uses {
		if c.Tool == "Bash" {
			s.commands += use.Count
		}
		if isKnown {
			s.refused[c] = s.refused[c].plus(use)
		}
	}
	return isKnown
}

func (s *Suggester) keepIfRefused(c RecordedCall, use Use, allowed rule.Answer) {
	tool, _ := rule.LookupTool(c.Tool)
	kept, met := s.refused[c]
	switch {
	case met:
		s.refused[c] = kept.plus(use)
	case allowed == rule.Yes && use.Blocked == Obstacle{}:
	case allowed == rule.Unknown && tool.Subject != rule.CommandSubject && !use.Refused:
		// Most skills and many tools need no rule, and only a refusal shows which do.
	case s.size+c.size() > maxKept:
		s.skipped += use.Count
	default:
		s.refused[c] = use
		s.size += c.size()
	}
}

// Report chooses the rules. It fails only if ctx ends.
func (s *Suggester) Report(ctx context.Context) (*Report, error) {
	s.startJudging(ctx)
	s.judging.Wait()
	report := s.draft(ctx, nil)
	return report, context.Cause(ctx)
}

func (s *Suggester) refusedCalls() []RecordedCall {
	return slices.SortedFunc(maps.Keys(s.refused), compareCalls)
}

// draft chooses the rules that the calls need besides some that are chosen already.
func (s *Suggester) draft(ctx context.Context, chosen []rule.Rule) *Report {
	calls := s.refusedCalls()
	wide := slices.Concat(chosen, s.chooseWide(ctx, calls, s.with(chosen)))
	exact := s.chooseExact(ctx, calls, s.with(wide))
	final := s.with(slices.Concat(wide, exact))

	report := &Report{Unused: s.usage.unused, Skipped: s.skipped, Refused: s.skipped, advice: map[RecordedCall]Advice{}}
	added := map[rule.Rule]*Suggestion{}
	for i, r := range slices.Concat(wide, exact) {
		added[r] = &Suggestion{Rule: r, Denies: s.safeguards[r].denies, wide: i < len(wide)}
	}
	inOrder(ctx, calls, func(c RecordedCall) Advice { return s.advise(final, c, added) },
		func(c RecordedCall, advice Advice) { report.count(c, s.refused[c].Count, advice, added) })
	report.sort(added)
	return report
}

// with returns the role's rules with more allows, and with the denies that come with them.
func (s *Suggester) with(allows []rule.Rule) *ruleSets {
	p := s.role.Policy
	p.Allow = slices.Concat(p.Allow, allows)
	p.Deny = slices.Concat(p.Deny, s.deniesFor(allows))
	return newRuleSets(p, s.role.Place)
}

// eachNeed visits what keeps each call from running under some rules.
func (s *Suggester) eachNeed(
	ctx context.Context, calls []RecordedCall, under *ruleSets, d detail, visit func(need, Use),
) {
	runsAnything := slices.ContainsFunc(under.policy.Allow, isAnyCommand)
	inOrder(ctx, calls, func(c RecordedCall) []need {
		if s.refused[c].Blocked != (Obstacle{}) {
			return nil
		}
		return s.needs(under.at(c.Project), c, under.judge(c), d)
	}, func(c RecordedCall, needs []need) {
		for _, n := range needs {
			// No rule for a command helps a role that may run any.
			if !runsAnything || (!n.wide.IsCommand() && !n.exact.IsCommand()) {
				visit(n, s.refused[c])
			}
		}
	})
}

func (s *Suggester) chooseWide(ctx context.Context, calls []RecordedCall, under *ruleSets) (chosen []rule.Rule) {
	type evidence struct {
		first  string
		enough bool
	}
	var order []rule.Rule
	found := map[rule.Rule]*evidence{}
	s.eachNeed(ctx, calls, under, wideOnly, func(n need, _ Use) {
		if n.wide.IsZero() {
			return
		}
		if found[n.wide] == nil {
			found[n.wide] = &evidence{first: n.subject}
			order = append(order, n.wide)
		}
		e := found[n.wide]
		e.enough = e.enough || !n.needsEvidence || n.subject != e.first
	})
	return slices.DeleteFunc(order, func(r rule.Rule) bool {
		return !found[r].enough || s.objection(r) != Obstacle{}
	})
}

// maxSingleUseRules is how many exact rules of one kind are offered for calls that were each made
// once. More show that the arguments change with every call.
const maxSingleUseRules = 3

func (s *Suggester) chooseExact(ctx context.Context, calls []RecordedCall, under *ruleSets) (chosen []rule.Rule) {
	var order []need
	uses := map[rule.Rule]int{}
	s.eachNeed(ctx, calls, under, wideAndExact, func(n need, use Use) {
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
		worthIt := uses[n.exact] > 1 || (!n.seldomRepeats && singles[n.kind] <= maxSingleUseRules)
		if worthIt && s.objection(n.exact) == (Obstacle{}) {
			chosen = append(chosen, n.exact)
		}
	}
	return chosen
}

// advise judges a call with every chosen rule in place.
func (s *Suggester) advise(final *ruleSets, c RecordedCall, added map[rule.Rule]*Suggestion) (advice Advice) {
	if blocked := s.refused[c].Blocked; blocked != (Obstacle{}) {
		return Advice{Obstacle: blocked}
	}
	v := final.judge(c)
	if v.Allowed != rule.Yes {
		n := s.needs(final.at(c.Project), c, v, wideAndExact)[0]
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
	for _, r := range rulesOfVerdict(v) {
		if added[r] != nil && !slices.Contains(advice.Rules, r) {
			advice.Rules = append(advice.Rules, r)
		}
	}
	needed := slices.DeleteFunc(slices.Clone(advice.Rules), func(r rule.Rule) bool { return onlyMeetsReadOnly(r, v) })
	if len(needed) > 0 {
		advice.Rules = needed
	}
	advice.Denies = s.deniesFor(advice.Rules)
	return advice
}

// onlyMeetsReadOnly reports whether the parts that a rule matches would all run without it.
func onlyMeetsReadOnly(r rule.Rule, v rule.Verdict) bool {
	matches := func(readOnly bool) bool {
		return slices.ContainsFunc(v.Parts, func(part rule.Part) bool {
			return part.Rule == r && part.ReadOnly == readOnly
		})
	}
	return matches(true) && !matches(false)
}

// rulesOfVerdict returns the rules that a verdict and its parts name.
func rulesOfVerdict(v rule.Verdict) (rules []rule.Rule) {
	for _, part := range v.Parts {
		rules = append(rules, part.Rule)
	}
	return append(rules, v.Rule)
}
