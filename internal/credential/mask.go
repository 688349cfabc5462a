package credential

import (
	"slices"
	"strings"
	"unicode"

	"fleet/internal/rule/lazyregexp"
)

// Placeholder stands where [Mask] took a credential out.
const Placeholder = "***"

var (
	longRun = lazyregexp.New(`[A-Za-z0-9+]{20,}`)
	digest  = lazyregexp.New(`^(?:[0-9a-f]{40}|[0-9a-f]{64})$`)
	// searchCommand is the start of a command up to the word that it searches for.
	searchCommand = lazyregexp.New(`^\s*(?:git +grep|[ef]?grep|rg|ag|ack)(?: +-\S+)*\s*$`)
	// beforeDigest is the start of a command up to the name of a commit or of an image.
	beforeDigest = lazyregexp.New(`sha256:$|^\s*git +(?:-C +\S+ +)?` +
		`(?:bisect|blame|branch|cat-file|checkout|cherry-pick|` +
		`diff|fetch|log|ls-tree|merge|merge-base|rebase|reset|restore|rev-list|rev-parse|revert|show|switch|tag|` +
		`worktree)\b.*(?: |\.\.|\^)$`)
)

// span is the part of a text from start up to end.
type span struct {
	start, end int
}

// Mask replaces whatever in text has the shape, the name or the place of a credential with [Placeholder].
func Mask(text string) string {
	spans := findCredentials(text)
	if len(spans) == 0 {
		return text
	}
	slices.SortFunc(spans, func(a, b span) int { return a.start - b.start })
	quotes := openQuotes(text)
	var masked strings.Builder
	done := 0
	for _, found := range spans {
		end := endOfJoinedParts(text, quotes, found.end)
		if end == found.start {
			continue
		}
		if masked.Len() == 0 || found.start > done {
			masked.WriteString(text[done:found.start])
			masked.WriteString(Placeholder)
		}
		done = max(done, end)
	}
	return masked.String() + text[done:]
}

// findCredentials returns where the credentials stand. The spans are in no order, and may overlap.
func findCredentials(text string) []span {
	var spans []span
	folded := foldCase(text)
	for _, shape := range shapes {
		for _, match := range shape.findAll(text, folded) {
			spans = append(spans, lastGroup(match))
		}
	}
	for _, match := range afterSecretWord.findAll(text, folded) {
		if !searchCommand().MatchString(commandBefore(text, match[0])) {
			spans = append(spans, lastGroup(match))
		}
	}
	// No part of a text looks random unless the whole does.
	if !looksRandom(text) {
		return spans
	}
	for _, match := range longRun().FindAllStringIndex(text, -1) {
		run := text[match[0]:match[1]]
		isDigest := digest().MatchString(run) && beforeDigest().MatchString(commandBefore(text, match[0]))
		if looksRandom(run) && !isDigest {
			spans = append(spans, lastGroup(match))
		}
	}
	return spans
}

func lastGroup(match []int) span {
	return span{start: match[len(match)-2], end: match[len(match)-1]}
}

// commandBefore returns the part of a simple command that stands before a position. It is empty if that part is
// too long to be worth a look, so that the cost of masking grows only with the length of the text.
func commandBefore(text string, position int) string {
	const longest = 512
	from := max(0, position-longest)
	separator := strings.LastIndexAny(text[from:position], "|;&\n(`")
	if separator < 0 && from > 0 {
		return ""
	}
	return text[from+separator+1 : position]
}

// MaskPrefix returns at most the first limit bytes of the masked text, and whether anything was cut off.
// Its cost does not grow with the text.
func MaskPrefix(text string, limit int) (prefix string, cut bool) {
	// A credential that starts before the limit is recognised whole, unless it is as long again.
	searched := text[:min(len(text), 2*limit)]
	masked := Mask(searched)
	if len(searched) == len(text) && len(masked) <= limit {
		return masked, false
	}
	if lastSpace := strings.LastIndexFunc(masked, unicode.IsSpace); len(masked) <= limit && lastSpace >= 0 {
		// Masking has brought the end of the searched text into view, where a credential may have been cut in two.
		masked = masked[:lastSpace]
	}
	return strings.ToValidUTF8(masked[:min(len(masked), limit)], ""), true
}

// looksRandom tells a key from a long name, such as a test's, by how often digits break its letters.
func looksRandom(run string) bool {
	const mostNumbersInAName = 2
	numbers := strings.FieldsFunc(run, func(c rune) bool { return !unicode.IsDigit(c) })
	return len(numbers) > mostNumbersInAName
}
