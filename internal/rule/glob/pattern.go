// Package glob matches text against wildcard patterns, and compares patterns with
// each other. Matching takes at most the product of the two lengths.
//
// Libraries for gitignore patterns only match. Package rule also has to find a path
// that one pattern matches and another does not, which needs the automaton itself.
package glob

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Pattern is a set of texts. The zero value matches the empty text alone.
type Pattern struct {
	// items holds literal characters and the wildcards below. It is also the
	// automaton: a state is an index into it.
	items      []rune
	classes    []class
	ignoreCase bool
}

// Wildcards are negative, so that no character can be taken for one.
const (
	anyText    rune = -1 - iota // any number of characters
	anyName                     // any number of characters other than a slash
	anyLabel                    // any number of characters other than a dot
	nameChar                    // one character other than a slash
	labelChar                   // one character other than a dot
	mayEnd                      // the text may end here
	maySkipTwo                  // the next two items may be left out
	firstClass                  // classes[0]; the next value down is classes[1]
)

// Literal matches text alone.
func Literal(text string) Pattern { return Pattern{items: []rune(text)} }

// Join matches the literals in order, with any text between each two.
func Join(literals ...string) Pattern {
	var p Pattern
	for i, literal := range literals {
		if i > 0 {
			p.add(anyText)
		}
		p.items = append(p.items, []rune(literal)...)
	}
	return p
}

// Stars reads a pattern in which * stands for any text.
func Stars(pattern string) Pattern {
	if !strings.Contains(pattern, "*") {
		return Literal(pattern)
	}
	return Join(strings.Split(pattern, "*")...)
}

// Host reads a pattern for a host's name. A leading "*." stands for one label or
// more, and any other * stays inside one label.
func Host(pattern string) Pattern {
	if pattern == "*" {
		return Stars(pattern)
	}
	var p Pattern
	if rest, ok := strings.CutPrefix(pattern, "*."); ok {
		p.items = []rune{labelChar, anyText, '.'}
		pattern = rest
	}
	for _, c := range pattern {
		if c == '*' {
			c = anyLabel
		}
		p.add(c)
	}
	return p
}

// add appends an item, unless it would only repeat the wildcard before it.
func (p *Pattern) add(item rune) {
	if n := len(p.items); n == 0 || !repeats(item) || p.items[n-1] != item {
		p.items = append(p.items, item)
	}
}

// FollowedBy matches what p does, then separator, then any text.
func (p Pattern) FollowedBy(separator rune) Pattern {
	p.items = append(slices.Clip(p.items), separator, anyText)
	return p
}

// OrFollowedBy matches what p does, and what [Pattern.FollowedBy] does.
func (p Pattern) OrFollowedBy(separator rune) Pattern {
	p.items = append(slices.Clip(p.items), mayEnd, separator, anyText)
	return p
}

// IgnoringCase matches what p does, in upper or lower case.
func (p Pattern) IgnoringCase() Pattern {
	p.ignoreCase = true
	return p
}

// Equal reports whether p and q are written alike.
func (p Pattern) Equal(q Pattern) bool {
	return p.ignoreCase == q.ignoreCase && slices.Equal(p.items, q.items) && slices.Equal(p.classes, q.classes)
}

// Prefix returns the text that every match starts with.
func (p Pattern) Prefix() string {
	if i := slices.IndexFunc(p.items, isWildcard); i >= 0 {
		return string(p.items[:i])
	}
	return string(p.items)
}

// Sample returns the longest form of p with filler in place of each wildcard. It is
// a match unless filler holds a separator or a class is empty.
func (p Pattern) Sample(filler string) string {
	var text strings.Builder
	text.Grow(len(p.items) + len(filler))
	for i := 0; i < len(p.items); i++ {
		switch item := p.items[i]; {
		case item >= 0:
			text.WriteRune(item)
		case item == maySkipTwo:
			i += 2
		case repeats(item):
			text.WriteString(filler)
		case item <= firstClass:
			text.WriteRune(p.classes[firstClass-item].sample())
		case item != mayEnd && (i+1 == len(p.items) || !repeats(p.items[i+1]) || filler == ""):
			text.WriteByte('x')
		}
	}
	return text.String()
}

// Match reports whether text is in p.
func (p Pattern) Match(text string) bool {
	var buffers [2][8]int
	return p.accepts(p.read(text, buffers[0][:0], buffers[1][:0]))
}

// TakesAllOf reports whether p matches every text that starts with the prefix of q. Where
// it says no, p may still match all that q does, which only [Find] can tell.
func (p Pattern) TakesAllOf(q Pattern) bool {
	var buffers [2][8]int
	return (p.ignoreCase || !q.ignoreCase) && p.acceptsAnyRest(p.read(q.Prefix(), buffers[0][:0], buffers[1][:0]))
}

// read returns the states that text leads to. It stops once the rest cannot matter.
func (p Pattern) read(text string, states, spare []int) []int {
	// Most texts differ from a pattern before its first wildcard, where there is only one state.
	start, text, ok := p.readLiteral(0, text)
	if !ok {
		return nil
	}
	states = p.enter(states, start)
	for len(states) > 0 && !p.acceptsAnyRest(states) {
		if text = p.skipWaiting(states, text); text == "" {
			break
		}
		c, size := utf8.DecodeRuneInString(text)
		text = text[size:]
		next := p.step(spare[:0], states, c)
		spare = states
		states = next
	}
	return states
}

// readLiteral goes from state to the next wildcard, or to the end of text. ok is false if the two differ on the way.
func (p Pattern) readLiteral(state int, text string) (next int, rest string, ok bool) {
	for ; text != "" && state < len(p.items) && !isWildcard(p.items[state]); state++ {
		c, size := utf8.DecodeRuneInString(text)
		if !p.takes(p.items[state], c) {
			return state, text, false
		}
		text = text[size:]
	}
	return state, text, true
}

// skipWaiting drops the start of text while states only wait, at a star, for the literal behind it.
func (p Pattern) skipWaiting(states []int, text string) string {
	if len(states) != 2 || p.items[states[0]] != anyText {
		return text
	}
	for i := range text {
		if _, _, ok := p.readLiteral(states[1], text[i:]); ok {
			return text[i:]
		}
	}
	return ""
}

func isWildcard(item rune) bool { return item < 0 }

func repeats(item rune) bool { return item == anyText || item == anyName || item == anyLabel }

// enter adds state to the sorted states, with those that follow it for free.
func (p Pattern) enter(states []int, state int) []int {
	if len(states) == 0 || state > states[len(states)-1] {
		states = append(states, state)
	} else if at, found := slices.BinarySearch(states, state); !found {
		states = slices.Insert(states, at, state)
	} else {
		return states
	}
	if state == len(p.items) {
		return states
	}
	switch item := p.items[state]; {
	case item == maySkipTwo:
		return p.enter(p.enter(states, state+1), state+3)
	case item == mayEnd, repeats(item):
		return p.enter(states, state+1)
	}
	return states
}

// step appends to next the states that c leads to.
func (p Pattern) step(next, states []int, c rune) []int {
	for _, state := range states {
		switch {
		case state == len(p.items) || !p.takes(p.items[state], c):
		case repeats(p.items[state]):
			next = p.enter(next, state)
		default:
			next = p.enter(next, state+1)
		}
	}
	return next
}

func (p Pattern) takes(item, c rune) bool {
	switch {
	case item >= 0:
		return item == c || (p.ignoreCase && unicode.ToLower(item) == unicode.ToLower(c))
	case item == anyName, item == nameChar:
		return c != '/'
	case item == anyLabel, item == labelChar:
		return c != '.'
	case item <= firstClass:
		return p.classes[firstClass-item].holds(c, p.ignoreCase)
	}
	return item == anyText
}

func (p Pattern) accepts(states []int) bool {
	return slices.ContainsFunc(states, p.mayEndAt)
}

func (p Pattern) mayEndAt(state int) bool { return state == len(p.items) || p.items[state] == mayEnd }

func (p Pattern) acceptsAnyRest(states []int) bool {
	return slices.ContainsFunc(states, func(state int) bool {
		return state < len(p.items) && p.items[state] == anyText && p.mayEndAt(state+1)
	})
}
