package rule

import (
	"errors"
	"slices"
	"strings"

	"fleet/internal/rule/glob"
)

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
			if t.carveOut || other.carveOut || (seen && overlaps[i].Answer == Yes) {
				continue
			}
			switch o := overlapOf(t, other, list, s.at); {
			case o.Answer == No:
			case seen:
				overlaps[i] = o
			default:
				positions[other.rule] = len(overlaps)
				overlaps = append(overlaps, o)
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
		case f.sharesTextsWith(t.field):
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
	slices.SortFunc(fields, func(a, b field) int {
		return strings.Compare(a.tool+":"+a.parameter, b.tool+":"+b.parameter)
	})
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
			return Overlap{Rule: other.rule, Answer: Yes, Example: call}
		}
	}
	return Overlap{Rule: other.rule}
}

// sharedCalls returns calls that two terms are likely to share, or [glob.ErrNone].
func sharedCalls(a, b term, at Place) ([]Call, error) {
	if b.field == toolField || (b.field.parameter != "" && a.field != toolField) {
		return sharedCallsInOrder(b, a, at)
	}
	return sharedCallsInOrder(a, b, at)
}

// sharedCallsInOrder is [sharedCalls] where a is the term for a tool's name or a parameter, if either is.
func sharedCallsInOrder(a, b term, at Place) ([]Call, error) {
	switch {
	case a.field.sharesTextsWith(b.field):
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
			hiding := slices.DeleteFunc(t.samples(), func(text string) bool { return !hidesCommand(text) })
			texts = append(texts, hiding...)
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
