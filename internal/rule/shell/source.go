package shell

import (
	"strings"
	"unicode"

	"fleet/internal/rule/lazyregexp"
)

// checkSource notes what a build looks for in the text of the whole line, inside quotes and here-documents too.
func (l *Line) checkSource() {
	if strings.Contains(l.Source, "\\\n") {
		l.note(continuedLine)
	}
	if hasAmbiguousText(l.Source) {
		l.note(ambiguousText)
	}
	if hasQuoteInBraces(l.Source) {
		l.note(quoteInBraces)
	}
}

// ambiguousSequence matches an escaped blank, a word that is continued on the next line, and three forms of zsh.
var ambiguousSequence = lazyregexp.New(`\\[ \t]|[^ \t\n\\]\\\n|~\[|(^|[\s;&|])=[a-zA-Z_]|<\d*-\d*>`)

// invisible holds the control characters but for tab and line feed, the unusual spaces and the invisible marks.
var invisible = &unicode.RangeTable{
	R16: []unicode.Range16{
		{Lo: 0x00, Hi: 0x08, Stride: 1},
		{Lo: 0x0b, Hi: 0x1f, Stride: 1},
		{Lo: 0x7f, Hi: 0x7f, Stride: 1},
		{Lo: 0xa0, Hi: 0xa0, Stride: 1},
		{Lo: 0x1680, Hi: 0x1680, Stride: 1},
		{Lo: 0x2000, Hi: 0x200f, Stride: 1},
		{Lo: 0x2028, Hi: 0x202f, Stride: 1},
		{Lo: 0x205f, Hi: 0x2064, Stride: 1},
		{Lo: 0x3000, Hi: 0x3000, Stride: 1},
		{Lo: 0xfeff, Hi: 0xfeff, Stride: 1},
	},
	LatinOffset: 4,
}

// hasAmbiguousText reports whether a line holds what shells disagree about.
func hasAmbiguousText(line string) bool {
	if strings.ContainsFunc(line, func(c rune) bool { return unicode.Is(invisible, c) }) {
		return true
	}
	return strings.ContainsAny(line, `\~=<`) && ambiguousSequence().MatchString(line)
}

// hasQuoteInBraces reports whether a quote follows an unquoted { before the next }. Like
// a build, it takes no account of here-documents.
func hasQuoteInBraces(line string) bool {
	var quote byte
	inBraces := false
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == '\\' && quote != '\'':
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '\'' || c == '"':
			if inBraces {
				return true
			}
			quote = c
		case c == '{' || c == '}':
			inBraces = c == '{'
		}
	}
	return false
}
