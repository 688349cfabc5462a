package glob

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

// keyLength is the longest piece of text that an [Index] files a pattern under.
const keyLength = 5

// Index narrows down which of many patterns are worth trying. Its answers are
// positions in the list that it was made from, in order. It is safe for concurrent use.
type Index struct {
	patterns []Pattern
	byKey    func() map[string][]int
	byPrefix func() []prefixed
}

type prefixed struct {
	prefix string
	at     int
}

// NewIndex returns an index, which is filled when it is first asked.
func NewIndex(patterns []Pattern) Index {
	return Index{
		patterns: patterns,
		byKey:    sync.OnceValue(func() map[string][]int { return fileByKey(patterns) }),
		byPrefix: sync.OnceValue(func() []prefixed { return sortByPrefix(patterns) }),
	}
}

// fileByKey files each pattern under a piece of text that all its matches contain,
// and that as few other patterns as possible are filed under.
func fileByKey(patterns []Pattern) map[string][]int {
	byKey := make(map[string][]int, len(patterns))
	for i, p := range patterns {
		best := ""
		bestCost := len(patterns) + keyLength*keyLength
		// The end of a pattern is more often its own than the start is.
		for _, literal := range slices.Backward(p.literals()) {
			length := min(len(literal), keyLength)
			for end := len(literal); end >= length && bestCost > 0; end-- {
				key := literal[end-length : end]
				// A short key is in more texts.
				if cost := len(byKey[key]) + (keyLength-length)*keyLength; cost < bestCost {
					best = key
					bestCost = cost
				}
			}
		}
		byKey[best] = append(byKey[best], i)
	}
	return byKey
}

// literals returns, in lower case, the runs of text that every match contains.
func (p Pattern) literals() []string {
	var literals []string
	for rest := p.items; len(rest) > 0 && rest[0] != mayEnd; {
		length := slices.IndexFunc(rest, isWildcard)
		switch {
		case rest[0] == maySkipTwo:
			rest = rest[3:]
			continue
		case length == 0:
			rest = rest[1:]
			continue
		case length < 0:
			length = len(rest)
		}
		literals = append(literals, strings.ToLower(string(rest[:length])))
		rest = rest[length:]
	}
	return literals
}

// fewPatterns is how many patterns can be tried in the time that it takes to look up a text's keys.
const fewPatterns = 64

// Matching returns the patterns that match text.
func (x Index) Matching(text string) (found []int) {
	if len(x.patterns) > fewPatterns {
		return slices.DeleteFunc(x.mayMatch(text), func(i int) bool { return !x.patterns[i].Match(text) })
	}
	first, _ := utf8.DecodeRuneInString(text)
	for i := range x.patterns {
		if p := &x.patterns[i]; p.mayStartWith(first) && p.Match(text) {
			found = append(found, i)
		}
	}
	return found
}

// mayStartWith rules most patterns out at a fraction of the cost of [Pattern.Match].
func (p *Pattern) mayStartWith(c rune) bool {
	return len(p.items) == 0 || p.items[0] == c || isWildcard(p.items[0]) || p.ignoreCase
}

// mayMatch returns every pattern that matches text, among a few others.
func (x Index) mayMatch(text string) []int {
	byKey := x.byKey()
	text = strings.ToLower(text)
	found := slices.Clone(byKey[""])
	seen := map[string]bool{}
	for start := range len(text) {
		for end := start + 1; end <= min(start+keyLength, len(text)); end++ {
			if key := text[start:end]; len(byKey[key]) > 0 && !seen[key] {
				found = append(found, byKey[key]...)
				seen[key] = true
			}
		}
	}
	slices.Sort(found)
	return found
}

func sortByPrefix(patterns []Pattern) []prefixed {
	sorted := make([]prefixed, len(patterns))
	for i, p := range patterns {
		sorted[i] = prefixed{strings.ToLower(p.Prefix()), i}
	}
	slices.SortFunc(sorted, func(a, b prefixed) int { return cmp.Compare(a.prefix, b.prefix) })
	return sorted
}

// MayOverlap returns every pattern that shares a text with p, among others that
// start as p does.
func (x Index) MayOverlap(p Pattern) []int {
	sorted := x.byPrefix()
	prefix := strings.ToLower(p.Prefix())
	var found []int
	for length := range len(prefix) + 1 {
		start := prefix[:length]
		i, _ := slices.BinarySearchFunc(sorted, start, func(e prefixed, text string) int {
			return cmp.Compare(e.prefix, text)
		})
		for _, entry := range sorted[i:] {
			extendsPrefix := start == prefix && strings.HasPrefix(entry.prefix, prefix)
			if entry.prefix != start && !extendsPrefix {
				break
			}
			found = append(found, entry.at)
		}
	}
	slices.Sort(found)
	return found
}
