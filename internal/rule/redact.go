package rule

import "strings"

var (
	plainProgram = lazyRegexp(`^[\w./~-]+:?\*?$`)
	plainWord    = lazyRegexp(`^([a-z][a-z-]{0,11}|-[a-zA-Z]|--[a-z-]+):?\*?$`)
)

// Redacted writes a rule from somebody's file without the tokens and passwords that a
// remembered command line often holds: it keeps only plain leading words, and no
// option's value.
func (r Rule) Redacted() string {
	spec := r.Spec()
	if spec == "" || r.IsPath() || plainDomain().MatchString(spec) {
		return r.text
	}
	const mostWords = 3
	words := strings.Fields(spec)
	for i, word := range words {
		plain := i == 0 && plainProgram().MatchString(word) ||
			i > 0 && i < mostWords && plainWord().MatchString(word) && !strings.HasPrefix(words[i-1], "-")
		if !plain && word != "*" {
			words = append(words[:i], "…")
			break
		}
	}
	return withSpec(r.Tool(), strings.Join(words, " ")).text
}
