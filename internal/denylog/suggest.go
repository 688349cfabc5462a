package denylog

import (
	"fmt"
	"net/url"
	"path"
	"regexp"
	"strings"
	"unicode"

	"fleet/internal/hook"
	"fleet/internal/policy"
	"fleet/internal/rule"
)

// Advice is what to do about a refused call that the role should be able to make.
type Advice struct {
	// Rule is the narrowest allow rule for the call, or "" if none is offered.
	Rule rule.Rule `json:"rule"`
	// Note says why there is no rule, or what to know about the one there is.
	Note string `json:"note"`
}

func noRule(format string, args ...any) Advice { return Advice{Note: fmt.Sprintf(format, args...)} }

func deniedBy(r rule.Rule) Advice { return noRule("the role denies %s", r) }

var (
	// mcpTool names a server and a tool. With the server alone, a rule allows all its tools.
	mcpTool   = regexp.MustCompile(`^mcp__[\w-]+?__[\w-]+$`)
	plainName = regexp.MustCompile(`^\w[\w.:-]*$`)
	escapes   = strings.NewReplacer(`\`, `\\`, `(`, `\(`, `)`, `\)`)
)

// Suggest finds the narrowest rule that would let role make the call. The text
// is a model's, so any doubt about what a rule would match means no rule.
func Suggest(role *policy.Role, t *Tally) Advice {
	switch {
	case t.Reason == hook.DenyRule:
		return noRule("a deny rule refused it, and no allow rule outranks one")
	case t.Reason != hook.Unlisted:
		return noRule("it needs a person's answer")
	case role.Retired:
		return noRule("the role is retired")
	case t.Truncated:
		return noRule("the log holds only part of the call")
	case strings.ContainsFunc(t.Input, isHidden):
		return noRule("it holds a line break or another unprintable character")
	}
	advice := narrowest(role, t)
	switch {
	case advice.Rule.IsZero():
	case rule.Covered(role.Deny, advice.Rule):
		return noRule("the role denies it")
	case rule.AllowImplied(role.Allow, advice.Rule):
		return noRule("the manifest allows it already; if it is refused again, ask fleet explain")
	}
	return advice
}

// isHidden reports whether a reader could take r for something else, or miss it.
func isHidden(r rune) bool { return !unicode.IsPrint(r) || r == unicode.ReplacementChar }

func narrowest(role *policy.Role, t *Tally) Advice {
	switch tool := t.Tool; {
	case tool == "Bash":
		return forCommand(role, strings.TrimSpace(t.Input))
	case tool == "Read":
		return forPath(role, "Read", t)
	case tool == "Edit", tool == "Write", tool == "NotebookEdit":
		return forPath(role, "Edit", t)
	case tool == "WebFetch":
		return forURL(role, t.Input)
	case tool == "Skill" && plainName.MatchString(t.Input):
		return Advice{Rule: ruleFor(tool, t.Input)}
	case tool == "WebSearch", mcpTool.MatchString(tool):
		return Advice{rule.Parse(tool), "any input: this tool has no narrower rule"}
	}
	return noRule("fleet knows no rule for this call alone")
}

func ruleFor(tool, literal string) rule.Rule {
	return rule.Parse(tool + "(" + escapes.Replace(literal) + ")")
}

var hostName = regexp.MustCompile(`^[a-z0-9-]+(\.[a-z0-9-]+)*$`)

func forURL(role *policy.Role, text string) Advice {
	u, err := url.Parse(strings.ToLower(text))
	if err != nil || u.User != nil || !hostName.MatchString(u.Hostname()) {
		return noRule("its address has no plain host name")
	}
	spec := "domain:" + u.Hostname()
	for _, deny := range role.Deny {
		if match, _ := path.Match(strings.ToLower(deny.Spec()), spec); match && deny.Tool() == "WebFetch" {
			return deniedBy(deny)
		}
	}
	return Advice{ruleFor("WebFetch", spec), "the whole host: WebFetch has no narrower rule"}
}
