// Package ascii tells ASCII text from other text, on which Go and Claude Code may disagree.
package ascii

import (
	"strings"
	"unicode"
)

// Is reports whether text holds only ASCII characters.
func Is(text string) bool {
	return !strings.ContainsFunc(text, func(c rune) bool { return c > unicode.MaxASCII })
}
