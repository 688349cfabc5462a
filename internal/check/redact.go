package check

import (
	"regexp"
	"strings"

	"fleet/internal/rule"
)

var (
	programName = regexp.MustCompile(`^[\w./~-]+:?\*?$`)
	plainWord   = regexp.MustCompile(`^([a-z][a-z-]{0,11}|-[a-zA-Z]|--[a-z-]+):?\*?$`)
)

// redactRule gives a rule from somebody's file without the tokens and passwords
// that a remembered command line often holds: it keeps only plain leading words,
// and no option's value.
func redactRule(r rule.Rule) string {
	spec := r.Spec()
	if spec == "" || r.IsPath() || plainDomain.MatchString(spec) {
		return r.String()
	}
	const most = 3
	words := strings.Fields(spec)
	for i, word := range words {
		plain := i == 0 && programName.MatchString(word) ||
			i > 0 && i < most && plainWord.MatchString(word) && !strings.HasPrefix(words[i-1], "-")
		if !plain && word != "*" {
			words = append(words[:i], "…")
			break
		}
	}
	return withSpec(r.Tool(), strings.Join(words, " ")).String()
}
