// Package rule is fleet's model of Claude Code's permission rules: what a rule
// says, and which calls it matches.
package rule

import (
	"slices"
	"strings"
)

// Rule is a Claude Code permission rule, Tool or Tool(specifier). Two rules are
// equal if they are written alike.
type Rule struct {
	text       string
	toolEnd    int32
	wellFormed bool
}

// PlanMode is denied in every role, because entering plan mode leaves dontAsk.
var PlanMode = Parse("EnterPlanMode")

// Parse reads a rule. It keeps a malformed one too, since a settings file may hold
// any text; [Rule.WellFormed] tells them apart.
func Parse(text string) Rule {
	tool, rest, hasSpec := strings.Cut(text, "(")
	named := tool != "" && !strings.ContainsFunc(tool, notInToolName)
	closed := !hasSpec || (len(rest) > 1 && strings.HasSuffix(rest, ")"))
	return Rule{text: text, toolEnd: int32(len(tool)), wellFormed: named && closed && !strings.ContainsRune(rest, 0)}
}

// ParseAll is [Parse] for a list.
func ParseAll(texts ...string) []Rule {
	rules := make([]Rule, len(texts))
	for i, text := range texts {
		rules[i] = Parse(text)
	}
	return rules
}

// Texts returns each rule as it was written.
func Texts(rules []Rule) []string {
	texts := make([]string, len(rules))
	for i, r := range rules {
		texts[i] = r.text
	}
	return texts
}

// String returns the rule as it was written.
func (r Rule) String() string { return r.text }

// IsZero reports whether r stands for no rule.
func (r Rule) IsZero() bool { return r.text == "" }

// MarshalText returns the rule as it was written.
func (r Rule) MarshalText() ([]byte, error) { return []byte(r.text), nil }

// UnmarshalText is [Parse] for a decoder.
func (r *Rule) UnmarshalText(text []byte) error {
	*r = Parse(string(text))
	return nil
}

// Tool returns the part before the parentheses.
func (r Rule) Tool() string { return r.text[:r.toolEnd] }

// Spec returns what stands between the parentheses, or "" for a bare tool.
func (r Rule) Spec() string {
	return strings.TrimSuffix(strings.TrimPrefix(r.text[r.toolEnd:], "("), ")")
}

// WellFormed reports whether r is Tool or Tool(…). It may still match nothing.
func (r Rule) WellFormed() bool { return r.wellFormed }

func notInToolName(c rune) bool {
	return !isAlphanumeric(c) && !strings.ContainsRune("_-.:*", c)
}

// IsCommand reports whether the specifier is a command line.
func (r Rule) IsCommand() bool {
	tool := r.Tool()
	return tool == "Bash" || tool == "PowerShell"
}

// IsPath reports whether the specifier is a path that Claude Code consults.
func (r Rule) IsPath() bool {
	tool := r.Tool()
	return tool == "Read" || tool == "Edit"
}

// Writes reports whether r, as an allow, lets a tool write files.
func (r Rule) Writes() bool {
	return r.Tool() == "Edit" || (r.IsWholeTool() && toolNamed(r.Tool()).RulesOf == "Edit")
}

// CarvesOut reports whether r is a "!" rule, which takes paths back out of the
// rules before it and so makes the order of its list matter.
func (r Rule) CarvesOut() bool {
	return strings.HasPrefix(strings.TrimPrefix(r.Spec(), "./"), "!") && !r.IsCommand()
}

// Repeats reports whether appending r to list would add nothing, because it
// already stands there and nothing since has worked against it.
func Repeats(list []Rule, r Rule) bool {
	i := LastIndex(list, r)
	if i < 0 {
		return false
	}
	if i == len(list)-1 {
		return true
	}
	return !r.CarvesOut() && !slices.ContainsFunc(list[i+1:], Rule.CarvesOut)
}

// LastIndex returns the place of r's last copy, the one that decides, or -1.
func LastIndex(list []Rule, r Rule) int {
	for i, other := range slices.Backward(list) {
		if other == r {
			return i
		}
	}
	return -1
}

// HasParenthesis reports whether r goes on after its tool, be it well formed or not.
func (r Rule) HasParenthesis() bool { return r.Tool() != r.text }

// Unclosed reports whether r opens more parentheses than it closes, as a rule does that was cut short.
func (r Rule) Unclosed() bool {
	unescaped := func(c string) int { return strings.Count(r.text, c) - strings.Count(r.text, `\`+c) }
	return unescaped("(") > unescaped(")")
}
