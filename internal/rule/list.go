package rule

import (
	"cmp"
	"strings"

	"fleet/internal/rule/lazyregexp"
)

// This file has the form in which a skill's allowed-tools and the flag --allowedTools hold many rules in one text.

var (
	toolInList = lazyregexp.New(`[\w*][\w.:*-]*`)
	// endsEarly matches a rule that --allowedTools would cut in two, as it takes the first ")" for the end of the rule.
	endsEarly = lazyregexp.New(`\)[^(]*[ ,]`)
)

// ParseList finds each Tool or Tool(…) in text. No word of a command line may
// pass for a tool, whose name would be printed.
func ParseList(text string) []Rule {
	var rules []Rule
	for at := toolInList().FindStringIndex(text); at != nil; at = toolInList().FindStringIndex(text) {
		end := at[1] + specLength(text[at[1]:])
		// A settings file would skip Bash(), but here it is the whole tool.
		rules = append(rules, Parse(strings.TrimSuffix(text[at[0]:end], "()")))
		text = text[end:]
	}
	return rules
}

// specLength returns the length of the (…) that text starts with. If its
// parentheses do not pair up, it ends at the first that closes, or with the text.
func specLength(text string) int {
	if !strings.HasPrefix(text, "(") {
		return 0
	}
	depth := 0
	// The bound keeps a file of open parentheses from taking quadratic time.
	for i, c := range text[:min(len(text), 1<<10)] {
		switch c {
		case '(':
			depth++
		case ')':
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return cmp.Or(strings.Index(text, ")")+1, len(text))
}

// FitsInFlag reports whether a build reads r whole from --allowedTools.
func (r Rule) FitsInFlag() bool { return !endsEarly().MatchString(r.text) }
