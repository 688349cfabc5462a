package rule

import (
	"errors"
	"slices"
	"strings"

	"fleet/internal/rule/glob"
	"fleet/internal/rule/shell"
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
	answer, by, _ := comparison{set: s, list: list, rule: r, ruleList: list, proofOnly: true}.covers()
	return by, answer == Yes
}

// Overrules reports whether the denies provably refuse every call that an allow is
// written for, and by which rule.
func (s *Set) Overrules(allow Rule) (Rule, bool) {
	c := comparison{set: s, list: Deny, rule: allow, ruleList: Allow, proofOnly: true}
	_, by, _ := c.covers()
	return by, !by.IsZero()
}

// comparison asks whether one list of a set matches all that a rule does.
type comparison struct {
	set      *Set
	list     List
	rule     Rule
	ruleList List
	// proofOnly spares the search for a call that would tell a No from an Unknown.
	proofOnly bool
}

func (c comparison) covers() (Answer, Rule, Call) {
	if c.rule.CarvesOut() {
		return Unknown, Rule{}, Call{}
	}
	answer := Yes
	var by Rule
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
	if c.list != c.ruleList && l.plainlyMisses(t) {
		return match{}, Call{}
	}
	return c.coversPattern(t, l)
}

// plainlyMisses reports whether it takes no search to see that l does not match all that t does.
// Every role has denies that match at any depth, so a path has to be tried against those.
func (l *termList) plainlyMisses(t term) bool {
	if l == nil {
		return true
	}
	overlapping := l.index.MayOverlap(t.pattern)
	if len(overlapping) == 0 {
		return true
	}
	if t.field.subject() != PathSubject {
		return false
	}
	path := t.pattern.Sample("x")
	matchesPath := func(i int) bool { return l.terms[i].pattern.Match(path) }
	return t.pattern.Match(path) && !slices.ContainsFunc(overlapping, matchesPath)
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
			isDoubtful := other.unsure && other.rule != t.rule
			mayBeCarved := other.relative && i < carveOut
			return other.carveOut || isDoubtful || mayBeCarved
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
	if m.answer == No {
		return noMatch
	}
	hasTool := func(name string) bool { return names.match(name).answer == Yes }
	switch {
	case t.field.subject() != PathSubject:
		return m
	case c.list != c.ruleList && t.field == editField:
		return m.atMost(names.match("Write").answer)
	case c.list != c.ruleList:
		return m
	case c.list == Allow && t.field == readField && c.set.InWorkingDirectory(t.pattern.Prefix()):
		return m
	case c.list != Allow && hasTool("Bash") && hasTool("Edit") && hasTool("Write"):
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
	line := shell.Parse(call.Input)
	m := c.set.matchCommandRules(c.list, line)
	if m.answer == No {
		return c.findOutside(t, []string{call.Input}, nil)
	}
	// The rule for a whole compound line also lifts some checks on its files.
	if c.list == Allow && len(line.Commands) > 1 && c.set.matchExactly(Allow, line).answer != Yes {
		m = m.sureOnlyIf(c.set.checkFiles(line, c.set.at.project()).all.Allowed)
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
	if c.proofOnly {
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
