package rule

import (
	"path"
	"slices"
	"sync"

	"fleet/internal/rule/glob"
	"fleet/internal/system/realpath"
)

// Set is the allows, denies and directories of a role at a place. It is indexed, so a
// query does not try every rule, and it is safe for concurrent use.
type Set struct {
	at Place
	// workingDirs returns the project and the role's other directories.
	workingDirs func() []string
	allow, deny func() termIndex
}

// NewSet returns the set of a role's rules. Each list keeps its order, which matters
// to "!" rules. A directory may be relative to the project, or start with ~/.
func NewSet(allow, deny []Rule, directories []string, at Place) *Set {
	s := &Set{
		at:    at,
		allow: sync.OnceValue(func() termIndex { return indexTerms(allow, Allow, at) }),
		deny:  sync.OnceValue(func() termIndex { return indexTerms(deny, Deny, at) }),
	}
	s.workingDirs = sync.OnceValue(func() (dirs []string) {
		for _, dir := range append([]string{"."}, directories...) {
			dirs = append(dirs, at.spellings(at.abs(at.project(), dir))...)
		}
		return dirs
	})
	return s
}

// alone returns the set that holds only r.
func (r Rule) alone(list List, at Place) *Set {
	if list == Allow {
		return NewSet([]Rule{r}, nil, nil, at)
	}
	return NewSet(nil, []Rule{r}, nil, at)
}

// Place returns where the role runs.
func (s *Set) Place() Place { return s.at }

// InWorkingDirectory reports whether an absolute path, and where it leads, lie in the
// project or in one of the role's directories.
func (s *Set) InWorkingDirectory(file string) bool {
	for _, spelling := range s.at.spellings(file) {
		if !s.isBelowWorkingDir(spelling) {
			return false
		}
	}
	return true
}

// isBelowWorkingDir is [Set.InWorkingDirectory] for a path as it is written, wherever its symlinks lead.
func (s *Set) isBelowWorkingDir(file string) bool {
	return slices.ContainsFunc(s.workingDirs(), func(dir string) bool { return realpath.Within(dir, file) })
}

func (s *Set) index(list List) termIndex {
	if list == Allow {
		return s.allow()
	}
	return s.deny()
}

// termIndex holds the terms of one list.
type termIndex map[field]*termList

// termList holds, in the list's order, the terms that look at one field.
type termList struct {
	terms     []term
	index     glob.Index
	carveOuts bool
}

func indexTerms(rules []Rule, list List, at Place) termIndex {
	x := termIndex{}
	for i, r := range rules {
		terms, isKnown := lastingTerms()[r]
		if !isKnown || list != Deny {
			terms = r.terms(list, at)
		}
		for _, t := range terms {
			if x[t.field] == nil {
				x[t.field] = &termList{}
				if t.field == toolField {
					// Every role has dozens of built-in denies, and nearly all are for a whole tool.
					x[t.field].terms = make([]term, 0, len(rules)-i)
				}
			}
			l := x[t.field]
			l.terms = append(l.terms, t)
			l.carveOuts = l.carveOuts || t.carveOut
		}
	}
	for _, l := range x {
		patterns := make([]glob.Pattern, len(l.terms))
		for i, t := range l.terms {
			patterns[i] = t.pattern
		}
		l.index = glob.NewIndex(patterns)
	}
	return x
}

// lastingTerms holds the terms of the denies that nearly every role has. None of them depends on the place.
var lastingTerms = sync.OnceValue(func() map[Rule][]term {
	terms := map[Rule][]term{}
	for _, r := range LastingDenies(nil) {
		terms[r] = r.terms(Deny, Place{})
	}
	return terms
})

// match is whether some rule matches, and which.
type match struct {
	answer Answer
	rule   Rule
}

var noMatch = match{answer: No}

// or returns the surer of two matches, and the first of two that are as sure.
func (m match) or(other match) match {
	if m.answer.or(other.answer) != m.answer {
		return other
	}
	return m
}

// matching returns the positions of the terms whose pattern matches text.
func (l *termList) matching(text string) []int {
	if l == nil {
		return nil
	}
	return l.index.Matching(text)
}

// match finds the first rule that matches text.
func (l *termList) match(text string) match {
	return l.matchIf(text, func(term) bool { return true })
}

func (l *termList) matchIf(text string, counts func(term) bool) match {
	found := noMatch
	matching := l.matching(text)
	for _, i := range matching {
		if t := l.terms[i]; !t.carveOut && counts(t) && (!t.relative || !l.carveOuts) {
			found = found.or(t.match())
		}
	}
	if len(matching) > 0 && l.carveOuts {
		found = found.or(l.matchInOrder(text, matching))
	}
	return found
}

func (t term) match() match {
	if t.unsure {
		return match{Unknown, t.rule}
	}
	return match{Yes, t.rule}
}

// matchInOrder follows gitignore: the last rule that names a path decides it, and
// nothing takes a path back out of a folder that is matched.
func (l *termList) matchInOrder(file string, matching []int) match {
	found := noMatch
	for level := file; level != "/" && level != "."; level = path.Dir(level) {
		for _, i := range slices.Backward(matching) {
			t := l.terms[i]
			if !t.relative || (t.foldersOnly && level == file) || !t.own.Match(level) {
				continue
			}
			if !t.carveOut {
				found = t.match().or(found)
			}
			break
		}
	}
	return found
}
