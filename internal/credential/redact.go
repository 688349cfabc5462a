package credential

import (
	"strings"

	"fleet/internal/rule/lazyregexp"
)

var (
	plainProgram = lazyregexp.New(`^[\w./~-]+:?\*?$`)
	plainWord    = lazyregexp.New(`^([a-z][a-z-]{0,11}|-[a-zA-Z]|--[a-z-]+):?\*?$`)
)

// Redact shortens a command, or a pattern of commands, to its plain leading words, and keeps no option's value.
// It is stricter than [Mask], since it keeps only what is known to be harmless.
func Redact(command string) string {
	words := strings.Fields(command)
	for i := range words {
		if !isPlain(words, i) {
			return strings.Join(append(words[:i], "…"), " ")
		}
	}
	return strings.Join(words, " ")
}

// isPlain reports whether the word at index i is a wildcard, a program, a subcommand or the name of an option.
func isPlain(words []string, i int) bool {
	const mostWords = 3
	switch {
	case words[i] == "*":
		return true
	case i == 0:
		return plainProgram().MatchString(words[i])
	default:
		return i < mostWords && plainWord().MatchString(words[i]) && !strings.HasPrefix(words[i-1], "-")
	}
}
