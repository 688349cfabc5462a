package rule

import (
	"errors"
	"slices"
	"strings"

	"fleet/internal/rule/glob"
)

// Covers reports whether r matches every call that other does, both standing in list.
// A No comes with a call that other matches and r does not.
func (r Rule) Covers(list List, other Rule, at Place) (Answer, Call) {
	if r == other {
		return Yes, Call{}
	}
	answer, _, outside := r.alone(list, at).Covers(list, other)
	return answer, outside
}

// Covers reports whether a list, as a whole and in its order, matches every call that r
// would match there. A Yes comes with a rule that covers r, or the first of several that
// do so together. A No comes with a call that r matches and the list does not.
//
// A rule that matches nothing is covered, by no rule. For a "!" rule the answer is Unknown.
func (s *Set) Covers(list List, r Rule) (Answer, Rule, Call) {
	c := comparison{set: s, list: list, rule: r, ruleList: list}
	return c.covers()
}

// ProvablyCovers is [Set.Covers] for a caller that needs only a proof. It spares the search for a
// call that lies outside.
func (s *Set) ProvablyCovers(list List, r Rule) (by Rule, proven bool) {
	answer, by, _ := comparison{set: s, list: list, rule: r, ruleList: list, yesOnly: true}.covers()
	return by, answer == Yes
}

// Overrules reports whether the denies provably refuse every call that an allow is
// written for, and by which rule.
func (s *Set) Overrules(allow Rule) (Rule, bool) {
	c := comparison{set: s, list: Deny, rule: allow, ruleList: Allow, yesOnly: true}
	_, by, _ := c.covers()
	return by, !by.IsZero()
}

// comparison asks whether one list of a set matches all that a rule does.
type comparison struct {
	set      *Set
	list     List
	rule     Rule
	ruleList List
	// yesOnly spares the search for a call that would tell a No from an Unknown.
	yesOnly bool
}

func (c comparison) covers() (Answer, Rule, Call) {
	if c.rule.CarvesOut() {
		return Unknown, Rule{}, Call{}
	}
	answer, by := Yes, Rule{}
	for _, t := range c.rule.terms(c.ruleList, c.set.at) {
		m, outside := c.coversTerm(t)
		if m.answer == No {
			return No, Rule{}, outside
		}
		answer = answer.and(m.answer)
		if by.IsZero() {
			by = m.rule
		}
	}
	if answer != Yes {
		by = Rule{}
	}
	return answer, by, Call{}
}

// mostRounds bounds how many rules may be needed together to cover one.
const mostRounds = 32

func (c comparison) coversTerm(t term) (match, Call) {
	if m := c.coversWholeTool(t); m.answer == Yes {
		return m, Call{}
	}
	if t.exact && t.field == bashField {
		return c.coversExactCommand(t)
	}
	l := c.set.index(c.list)[t.field]
	// Only Overrules compares one list with the other. Most allows meet no deny, and need no search.
	if c.list != c.ruleList && (l == nil || len(l.index.MayOverlap(t.pattern)) == 0) {
		return match{}, Call{}
	}
	return c.coversPattern(t, l)
}

// coversPattern looks for a text that t matches and l does not. Each text that turns
// out to be matched brings in the rules that match it, so the rest are never looked at.
func (c comparison) coversPattern(t term, l *termList) (match, Call) {
	carveOut, carved := l.lastCarveOut(t)
	var covering []glob.Pattern
	var by Rule
	text, err := t.sample()
	for round := 0; err == nil && round < mostRounds; round++ {
		sure := slices.DeleteFunc(l.matching(text), func(i int) bool {
			other := l.terms[i]
			return other.carveOut || other.unsure && other.rule != t.rule || other.relative && i < carveOut
		})
		if len(sure) == 0 {
			return c.findOutside(t, slices.Concat([]string{text}, carved), covering)
		}
		for _, i := range sure {
			if t.liesWithin(l.terms[i].pattern) {
				return match{Yes, l.terms[i].rule}, Call{}
			}
			covering = append(covering, l.terms[i].pattern)
		}
		if by.IsZero() {
			by = l.terms[sure[0]].rule
		}
		text, err = t.find(nil, covering)
	}
	if errors.Is(err, glob.ErrNone) {
		return match{Yes, by}, Call{}
	}
	return match{}, Call{}
}

// liesWithin reports whether t provably matches nothing outside p.
func (t term) liesWithin(p glob.Pattern) bool {
	if p.Equal(t.pattern) || p.TakesAllOf(t.pattern) {
		return true
	}
	_, err := t.find(nil, []glob.Pattern{p})
	return errors.Is(err, glob.ErrNone)
}

// coversWholeTool finds a rule for the whole tool that leaves t nothing to add. A path
// rule also judges other tools and commands, which a bare Read or Edit does not.
func (c comparison) coversWholeTool(t term) match {
	if t.field == toolField {
		return noMatch
	}
	names := c.set.index(c.list)[toolField]
	m := names.match(t.field.tool)
	switch {
	case t.field.subject() != PathSubject:
		return m
	case c.list != c.ruleList && t.field == editField:
		return match{m.answer.and(names.match("Write").answer), m.rule}
	case c.list != c.ruleList, c.list == Allow && t.field == readField && c.set.InWorkingDirectory(t.pattern.Prefix()):
		return m
	case c.list != Allow && names.match("Bash").answer.and(names.match("Edit").answer).and(names.match("Write").answer) == Yes:
		return m
	}
	return noMatch
}

// coversExactCommand puts the one command to the list, since an exact allow can let
// through what no wildcard does.
func (c comparison) coversExactCommand(t term) (match, Call) {
	call := Call{Tool: "Bash", Input: t.pattern.Prefix()}
	if call.Input != strings.TrimSpace(call.Input) {
		return match{answer: Yes}, Call{}
	}
	line := parseScript(call.Input)
	m := c.set.matchCommandRules(c.list, line)
	if m.answer == No {
		return c.findOutside(t, []string{call.Input}, nil)
	}
	// The rule for a whole compound line also lifts some checks on its files.
	if c.list == Allow && len(line.commands) > 1 && c.set.matchExactly(Allow, line).answer != Yes {
		m = m.atMost(c.set.checkFiles(line, c.set.at.project()).all.Allowed.or(Unknown))
	}
	return m, Call{}
}

// lastCarveOut returns the position of the last "!" rule that may take back part of t,
// or -1, and some paths that such rules share with t.
func (l *termList) lastCarveOut(t term) (last int, shared []string) {
	last = -1
	if l == nil || !l.carveOuts {
		return last, nil
	}
	for i, other := range l.terms {
		if !other.carveOut {
			continue
		}
		text, err := t.find([]glob.Pattern{other.pattern}, nil)
		if !errors.Is(err, glob.ErrNone) {
			last = i
		}
		if err == nil {
			shared = append(shared, text)
		}
	}
	return last, shared
}

// findOutside returns No only with a call that the matcher itself confirms.
func (c comparison) findOutside(t term, texts []string, covering []glob.Pattern) (match, Call) {
	if c.yesOnly {
		return match{}, Call{}
	}
	at := c.set.at
	own := c.rule.alone(c.ruleList, at)
	try := func(texts []string) (Call, bool) {
		for _, text := range texts {
			for _, call := range t.calls(text, at) {
				if inList, _ := c.set.Matches(c.list, call); inList != No {
					continue
				}
				if inRule, _ := own.Matches(c.ruleList, call); inRule == Yes {
					return call, true
				}
			}
		}
		return Call{}, false
	}
	call, ok := try(texts)
	if !ok {
		call, ok = try(t.samples())
	}
	if !ok {
		if text, err := t.find(nil, covering); err == nil {
			call, ok = try([]string{text})
		}
	}
	if !ok {
		return match{}, Call{}
	}
	return noMatch, call
}

// Overlap is a rule that shares a call with another, or may.
type Overlap struct {
	Rule Rule
	// Answer is Yes or Unknown.
	Answer Answer
	// Example is a call that both match, if the answer is Yes.
	Example Call
}

// Overlaps reports whether some single command, file or other call is matched by both r
// and other, each read as a deny. A Yes comes with such a call.
func (r Rule) Overlaps(other Rule, at Place) (Answer, Call) {
	if found := r.alone(Deny, at).Overlapping(Deny, other); len(found) > 0 {
		return found[0].Answer, found[0].Example
	}
	return No, Call{}
}

// Overlapping returns the rules of a list that share a call with r, or may, in no
// set order. It reads r as a deny, and takes no account of the list's "!" rules.
func (s *Set) Overlapping(list List, r Rule) []Overlap {
	var overlaps []Overlap
	positions := map[Rule]int{}
	for _, t := range r.terms(Deny, s.at) {
		for _, other := range s.index(list).neighbours(t) {
			i, seen := positions[other.rule]
			if t.carveOut || other.carveOut || seen && overlaps[i].Answer == Yes {
				continue
			}
			switch o := overlapOf(t, other, list, s.at); {
			case o.Answer == No:
			case seen:
				overlaps[i] = o
			default:
				positions[other.rule], overlaps = len(overlaps), append(overlaps, o)
			}
		}
	}
	return overlaps
}

// neighbours returns the terms that could share a call with t.
func (x termIndex) neighbours(t term) []term {
	var terms []term
	for _, f := range x.fields() {
		switch l := x[f]; {
		case f == t.field || f.subject() == PathSubject && t.field.subject() == PathSubject:
			for _, i := range l.index.MayOverlap(t.pattern) {
				terms = append(terms, l.terms[i])
			}
		case f == toolField, f.tool == t.field.tool, t.field == toolField && len(f.toolsMatching(t.pattern)) > 0:
			terms = append(terms, l.terms...)
		}
	}
	return terms
}

func (x termIndex) fields() []field {
	fields := make([]field, 0, len(x))
	for f := range x {
		fields = append(fields, f)
	}
	slices.SortFunc(fields, func(a, b field) int { return strings.Compare(a.tool+":"+a.parameter, b.tool+":"+b.parameter) })
	return fields
}

// toolsMatching returns the tools that f judges and that names matches.
func (f field) toolsMatching(names glob.Pattern) []string {
	judged := []string{f.tool}
	for i := range tools {
		if tools[i].RulesOf == f.tool && f.parameter == "" {
			judged = append(judged, tools[i].Name)
		}
	}
	return slices.DeleteFunc(judged, func(name string) bool { return !names.Match(name) })
}

// overlapOf compares t, of a deny, with a term of a rule in list.
func overlapOf(t, other term, list List, at Place) Overlap {
	calls, err := sharedCalls(t, other, at)
	if errors.Is(err, glob.ErrNone) {
		return Overlap{Answer: No}
	}
	for _, call := range calls {
		if t.rule.Matches(Deny, call, at) == Yes && other.rule.Matches(list, call, at) == Yes {
			return Overlap{other.rule, Yes, call}
		}
	}
	return Overlap{Rule: other.rule}
}

// sharedCalls returns calls that two terms are likely to share, or [glob.ErrNone].
func sharedCalls(a, b term, at Place) ([]Call, error) {
	if b.field == toolField || b.field.parameter != "" && a.field != toolField {
		a, b = b, a
	}
	switch {
	case a.field == b.field || a.field.subject() == PathSubject && b.field.subject() == PathSubject:
		return sharedSubjects(a, b, at)
	case a.field == toolField:
		var calls []Call
		for _, name := range b.field.toolsMatching(a.pattern) {
			for _, call := range b.examples(at) {
				call.Tool = name
				calls = append(calls, call)
			}
		}
		if len(b.field.toolsMatching(a.pattern)) == 0 {
			return nil, glob.ErrNone
		}
		return calls, nil
	}
	calls := b.examples(at)
	for i := range calls {
		calls[i] = calls[i].With(a.field.parameter, a.pattern.Sample("1"))
	}
	return calls, nil
}

func sharedSubjects(a, b term, at Place) ([]Call, error) {
	// A sample of the narrower rule reads better than the shortest text that both match.
	texts := slices.DeleteFunc(slices.Concat(a.samples(), b.samples()), func(text string) bool {
		return !a.pattern.Match(text) || !b.pattern.Match(text)
	})
	var err error
	if len(texts) == 0 {
		var text string
		if text, err = a.find([]glob.Pattern{b.pattern}, nil); err == nil {
			texts = []string{text}
		}
	}
	// A deny also matches a command behind a wrapper, or as one part of a line.
	for _, t := range []term{a, b} {
		if t.field == bashField && errors.Is(err, glob.ErrNone) {
			texts = append(texts, slices.DeleteFunc(t.samples(), func(text string) bool { return !hidesCommand(text) })...)
		}
	}
	var calls []Call
	for _, text := range texts {
		call := a.calls(text, at)[0]
		if err == nil || a.rule.Matches(Deny, call, at).and(b.rule.Matches(Deny, call, at)) != No {
			calls = append(calls, a.calls(text, at)...)
		}
	}
	if len(calls) > 0 {
		return calls, nil
	}
	return nil, err
}
