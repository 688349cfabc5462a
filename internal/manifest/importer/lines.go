package importer

import (
	"strings"

	"fleet/internal/rule/lazyregexp"
)

// lines is a text in the lines that YAML counts, each with its line end.
type lines []string

var lineEnd = lazyregexp.New("\r\n|[\r\n\u0085\u2028\u2029]")

func linesOf(text string) (all lines) {
	start := 0
	for _, end := range lineEnd().FindAllStringIndex(text, -1) {
		all = append(all, text[start:end[1]])
		start = end[1]
	}
	if start < len(text) {
		all = append(all, text[start:])
	}
	return all
}

// documentEnd returns the number of lines before the ... that closes the document, or of all.
func (l lines) documentEnd() int {
	for i, line := range l {
		if strings.HasPrefix(line, "...") {
			return i
		}
	}
	return len(l)
}

// inserted returns the text with entries after its first at lines.
func (l lines) inserted(at int, entries []string) string {
	before := strings.Join(l[:at], "")
	after := strings.Join(l[at:], "")
	newline := lineEnd().FindString(before + after)
	if !strings.HasPrefix(newline, "\r") {
		newline = "\n"
	}
	if rest, marked := strings.CutPrefix(after, "\uFEFF"); marked {
		before = "\uFEFF"
		after = rest
	} else if at > 0 && !lineEnd().MatchString(l[at-1]) {
		before += newline
	}
	return before + strings.Join(entries, newline) + newline + after
}
