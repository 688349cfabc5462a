package glob

import (
	"encoding/binary"
	"errors"
	"slices"
	"unicode"
)

// The ways in which [Find] comes back without a text.
var (
	ErrNone    = errors.New("no such text exists")
	ErrTooHard = errors.New("the patterns are too intricate to compare")
)

// findBudget bounds the automaton steps of one search, since comparing patterns
// takes exponential time at worst. Rules that people write need a few thousand.
const findBudget = 400_000

// Find returns a shortest text that every pattern of all matches, and no pattern of none.
func Find(all, none []Pattern) (string, error) {
	s := search{patterns: slices.Concat(all, none), required: len(all), seen: map[string]bool{}}
	start := &position{states: make([][]int, len(s.patterns))}
	for i, p := range s.patterns {
		start.states[i] = p.enter(nil, 0)
	}
	for queue := []*position{start}; len(queue) > 0; queue = queue[1:] {
		here := queue[0]
		if s.isGoal(here) {
			return here.text(), nil
		}
		for _, c := range s.alphabet(here) {
			if next := s.advance(here, c); next != nil {
				queue = append(queue, next)
			}
			if s.steps > findBudget {
				return "", ErrTooHard
			}
		}
	}
	return "", ErrNone
}

// search walks all the automata at once, breadth first.
type search struct {
	patterns []Pattern
	required int // how many of the patterns, from the first, must match
	seen     map[string]bool
	steps    int
}

// position is where each automaton stands after some text.
type position struct {
	states [][]int
	before *position
	last   rune
}

func (at *position) text() string {
	var text []rune
	for ; at.before != nil; at = at.before {
		text = append(text, at.last)
	}
	slices.Reverse(text)
	return string(text)
}

func (s *search) isGoal(at *position) bool {
	for i, p := range s.patterns {
		if p.accepts(at.states[i]) != (i < s.required) {
			return false
		}
	}
	return true
}

// advance returns the position after c, or nil if that is a dead end or not new.
func (s *search) advance(from *position, c rune) *position {
	next := &position{states: make([][]int, len(s.patterns)), before: from, last: c}
	var key []byte
	for i, p := range s.patterns {
		s.steps += len(from.states[i]) + 1
		states := p.step(nil, from.states[i], c)
		isRequired := i < s.required
		if isRequired && len(states) == 0 {
			return nil
		}
		if !isRequired && p.acceptsAnyRest(states) {
			return nil
		}
		next.states[i] = states
		for _, state := range states {
			key = binary.AppendUvarint(key, uint64(state)+1)
		}
		key = append(key, 0)
	}
	if s.seen[string(key)] {
		return nil
	}
	s.seen[string(key)] = true
	return next
}

// alphabet returns one character for each way in which the automata can go on. The
// first is one that no pattern names, so that a text is as general as it can be.
func (s *search) alphabet(at *position) []rune {
	named := []rune{'/', '.'}
	for i, p := range s.patterns {
		for _, state := range at.states[i] {
			switch {
			case state == len(p.items):
			case p.items[state] >= 0:
				named = append(named, p.items[state])
			case p.items[state] <= firstClass:
				named = append(named, p.classes[firstClass-p.items[state]].edges()...)
			}
		}
	}
	var otherCase []rune
	for _, c := range named {
		otherCase = append(otherCase, unicode.ToLower(c), unicode.ToUpper(c))
	}
	slices.Sort(named)
	slices.Sort(otherCase)
	unnamed := 'x'
	for slices.Contains(otherCase, unnamed) || !unicode.IsLetter(unnamed) {
		unnamed++
	}
	otherCase = slices.DeleteFunc(slices.Compact(otherCase), func(c rune) bool {
		_, found := slices.BinarySearch(named, c)
		return found
	})
	return slices.Concat([]rune{unnamed}, slices.Compact(named), otherCase)
}
