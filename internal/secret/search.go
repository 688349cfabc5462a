package secret

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"
)

// chunkSize is how much [Values.FoundIn] reads at a time.
const chunkSize = 32 << 10

// match is a place in a text where a secret stands.
type match struct {
	name       string
	start, end int
}

// Mask returns text with "[secret NAME]" in place of each value and of its common encodings: base64, hexadecimal,
// URL and JSON. A caller that shortens a text masks it first, since half a value is not recognised.
func (v Values) Mask(text string) string {
	matches := v.matches(lineBreaks.Replace(text))
	if len(matches) == 0 {
		return text
	}
	// places gives the place in text of each byte that was searched.
	var places []int
	for i := range len(text) {
		if text[i] != '\r' && text[i] != '\n' {
			places = append(places, i)
		}
	}
	var masked strings.Builder
	done := 0
	for _, found := range matches {
		if start := places[found.start]; start >= done {
			masked.WriteString(text[done:start])
			masked.WriteString("[secret " + found.name + "]")
		}
		done = max(done, places[found.end-1]+1)
	}
	masked.WriteString(text[done:])
	return masked.String()
}

// matches returns every match in order, those that overlap too. Of two that start together the longer is first.
func (v Values) matches(text string) []match {
	var matches []match
	for _, secret := range v.all() {
		for _, spelling := range secret.spellings {
			for start := 0; ; start++ {
				distance := strings.Index(text[start:], spelling)
				if distance < 0 {
					break
				}
				start += distance
				matches = append(matches, match{name: secret.name, start: start, end: start + len(spelling)})
			}
		}
	}
	slices.SortStableFunc(matches, func(a, b match) int {
		return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(b.end, a.end))
	})
	return matches
}

// FoundIn reads r until it meets what [Values.Mask] would mask, and returns the name of that secret.
// It holds little of r in memory at a time.
func (v Values) FoundIn(r io.Reader) (name string, found bool, err error) {
	overlap := v.LongestSpelling()
	chunk := make([]byte, chunkSize)
	var window string
	for {
		n, err := r.Read(chunk)
		window = window[max(0, len(window)-overlap):] + lineBreaks.Replace(string(chunk[:n]))
		if matches := v.matches(window); len(matches) > 0 {
			return matches[0].name, true, nil
		}
		if errors.Is(err, io.EOF) {
			return "", false, nil
		}
		if err != nil {
			return "", false, err
		}
	}
}

// LongestSpelling returns the most bytes, line breaks aside, that one masked value takes up in a text.
func (v Values) LongestSpelling() int {
	longest := 0
	for _, secret := range v.all() {
		for _, spelling := range secret.spellings {
			longest = max(longest, len(spelling))
		}
	}
	return longest
}
