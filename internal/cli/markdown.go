package cli

import (
	"regexp"
	"slices"
	"strings"

	"fleet/internal/diag"
)

// maxCodeLength is the most characters of one value that a comment shows. It also keeps the delimiters of a code
// span well below 80 backticks, the longest run that GitHub takes for one.
const maxCodeLength = 1500

var backticks = regexp.MustCompile("`+")

// codeSpan returns text as a Markdown code span on one line, in which no markup, link or mention takes effect.
// Everything in a comment that fleet did not word itself must pass through here.
func codeSpan(text string) string {
	shown, omitted := firstOf([]rune(diag.Safe(text)), maxCodeLength)
	text = string(shown)
	runs := backticks.FindAllString(text, -1)
	delimiter := "`"
	for slices.Contains(runs, delimiter) {
		delimiter += "`"
	}
	// Markdown takes one space off each end, unless the span holds nothing else.
	switch {
	case text == "":
		text = " "
	case strings.Trim(text, " ") != "" && strings.Trim(text, " `") != text:
		text = " " + text + " "
	}
	span := delimiter + text + delimiter
	if omitted > 0 {
		span += " **and " + diag.Count(omitted, "more character") + "**"
	}
	return span
}
