package diag

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
)

// Safe escapes every character that could move a terminal's cursor, start a new
// line or reorder what is shown, so that text from a file or a model stays text.
func Safe(s string) string {
	var b strings.Builder
	for _, r := range s {
		if unicode.IsGraphic(r) {
			b.WriteRune(r)
			continue
		}
		b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
	}
	return b.String()
}

// Closest returns the candidate that word is most likely a slip for, or "".
func Closest(word string, candidates []string) string {
	const longestWord = 200 // The distance costs the product of the lengths.
	if len(word) > longestWord {
		return ""
	}
	// A longer word may have more slips in it, but never more than three.
	mostEdits := min(len(word)/3+1, len(word)-1, 3)
	best := ""
	bestDistance := mostEdits + 1
	for _, c := range candidates {
		if d := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(c)); d < bestDistance {
			best = c
			bestDistance = d
		}
	}
	return best
}

// Choices is the hint for a word that is not among candidates.
func Choices(word string, candidates []string) string {
	if c := Closest(word, candidates); c != "" {
		return fmt.Sprintf("did you mean %q?", c)
	}
	if len(candidates) == 0 {
		return "none is defined"
	}
	return "choose from " + someOf(candidates, 16)
}

// KeyChoices is the hint for a key that is not among keys. It lists them all, since they are few and fixed.
func KeyChoices(key string, keys []string) string {
	all := strings.Join(keys, ", ")
	if closest := Closest(key, keys); closest != "" {
		return fmt.Sprintf("did you mean %q? The keys are %s", closest, all)
	}
	return "choose from " + all
}

// Names lists names for a person, and counts those past the first few.
func Names(names []string) string { return someOf(names, 8) }

func someOf(names []string, most int) string {
	if len(names) <= most+1 {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}

// Count gives "1 role" or "2 roles".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
