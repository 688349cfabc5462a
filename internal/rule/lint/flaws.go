// Package lint finds rules that do not do what their author meant: those that never match, and wildcards that allow
// more than they seem to. It asks package rule what a rule matches.
package lint

import (
	"fmt"
	"slices"
	"strings"

	"fleet/internal/diag"
	"fleet/internal/rule"
)

// FlawKind is a way in which a rule does not do what it seems to. Each value is the code
// of the finding that reports it.
type FlawKind string

// The kinds of flaw.
const (
	SkippedRule   FlawKind = "skipped-rule"
	UnknownTool   FlawKind = "unknown-tool"
	ServerName    FlawKind = "server-name"
	ParameterRule FlawKind = "parameter-rule"
	DomainRule    FlawKind = "domain-rule"
	ColonStar     FlawKind = "colon-star"
	CommandSpace  FlawKind = "command-space"
	CompoundRule  FlawKind = "compound-rule"
	PathIgnored   FlawKind = "path-ignored"
	PathLiteral   FlawKind = "path-literal"
	PathAnchor    FlawKind = "path-anchor"
)

// Flaw is why a rule does nothing. The zero value is no flaw.
type Flaw struct {
	Kind FlawKind
	// Why completes a sentence that starts with the rule, as in "never matches, because …".
	Why string
	// Fix is the rule that was probably meant, and has no flaw itself.
	Fix rule.Rule
	// Advice says what to do if there is no Fix.
	Advice string
}

// FindFlaw returns what is wrong with r in a list. It uses at only to find a mistaken anchor.
func FindFlaw(r rule.Rule, list rule.List, at rule.Place) Flaw {
	flaw := firstFlaw(r, list, at)
	// A rule can have several flaws, as write(/etc/x) does, and the fix has to mend them all.
	const maxFlaws = 8
	for range maxFlaws {
		if flaw.Fix.IsZero() {
			return flaw
		}
		next := firstFlaw(flaw.Fix, list, at)
		if next.Kind == "" {
			return flaw
		}
		flaw.Fix = next.Fix
		flaw.Advice = next.Advice
	}
	return Flaw{Kind: flaw.Kind, Why: flaw.Why, Advice: "write it anew, or remove it"}
}

func firstFlaw(r rule.Rule, list rule.List, at rule.Place) Flaw {
	finders := []func(rule.Rule, rule.List) Flaw{
		toolFlaw, parameterFlaw, webFlaw, syntaxFlaw, colonFlaw, spaceFlaw, compoundFlaw, ignoredFlaw,
	}
	for _, find := range finders {
		if flaw := find(r, list); flaw.Kind != "" {
			return flaw
		}
	}
	if !r.IsPath() {
		return Flaw{}
	}
	if flaw := literalFlaw(r, at); flaw.Kind != "" {
		return flaw
	}
	return anchorFlaw(r, at)
}

// skipped returns the flaw of a rule that Claude Code does not load, and that has no evident fix.
func skipped(because, advice string) Flaw {
	return Flaw{Kind: SkippedRule, Why: "is skipped, because " + because, Advice: advice}
}

// toolFlaw finds a rule that is skipped for its shape or its tool's name, or that names no known tool.
func toolFlaw(r rule.Rule, list rule.List) Flaw {
	wholeTool := rule.ForTool(r.Tool())
	switch r.SkipCause(list) {
	case rule.SkipMalformed:
		return skipped("it is not Tool or Tool(specifier)", "write it in one of those forms")
	case rule.SkipToolGlob:
		const advice = "name each tool, or each server as mcp__SERVER__*"
		return skipped("a * in an allowed tool's name must follow mcp__SERVER__", advice)
	case rule.SkipMCPParameter:
		const why = "is skipped by Claude Code 2.1.282, in which an MCP rule takes no parameter"
		return Flaw{Kind: SkippedRule, Why: why, Fix: wholeTool}
	case rule.SkipMCPSpecifier:
		return Flaw{Kind: SkippedRule, Why: "is skipped, because an MCP rule takes no parentheses", Fix: wholeTool}
	case rule.SkipLowerCase:
		flaw := skipped("a tool's name starts with a capital", "name a tool; a command is written Bash(COMMAND)")
		flaw.Fix = withClosestTool(r)
		return flaw
	default:
		return unknownToolFlaw(r)
	}
}

func unknownToolFlaw(r rule.Rule) Flaw {
	_, known := rule.LookupTool(r.Tool())
	_, _, isMCP := r.MCP()
	if known || isMCP || strings.Contains(r.Tool(), "*") {
		return Flaw{}
	}
	return Flaw{
		Kind:   UnknownTool,
		Why:    "names no tool that fleet knows",
		Fix:    withClosestTool(r),
		Advice: "check the spelling; if your Claude Code has this tool, accept " + string(UnknownTool),
	}
}

// withClosestTool returns r for the known tool that it seems to misspell, or the zero rule.
func withClosestTool(r rule.Rule) rule.Rule {
	name := diag.Closest(r.Tool(), rule.ToolNames())
	if name == "" {
		return rule.Rule{}
	}
	return r.WithTool(name)
}

// syntaxFlaw finds a specifier that Claude Code refuses to load.
func syntaxFlaw(r rule.Rule, list rule.List) Flaw {
	switch r.SkipCause(list) {
	case rule.SkipEscapedParenthesis:
		return skipped("the backslash escapes its closing parenthesis", "remove the backslash, or double it")
	case rule.SkipEmptyPrefix:
		return skipped("no command stands before :*", nameACommand)
	case rule.SkipPrefixInPath:
		return skipped(":* is for commands only", "write * for part of a name, or /** for all below a folder")
	default:
		return Flaw{}
	}
}

var (
	// mainInputs are the fields that hold a call's subject, which no rule can name.
	mainInputs = []string{"command", "file_path", "url"}
	// commonParameters are the fields that people try to name in an allow.
	commonParameters = []string{"run_in_background", "dangerouslyDisableSandbox", "isolation", "model", "subagent_type"}
)

func parameterFlaw(r rule.Rule, list rule.List) Flaw {
	name, value, named := strings.Cut(r.Spec(), ":")
	// In Bash(command:*), "command" is the shell's builtin.
	if !named || r.String() == "Bash(command:*)" {
		return Flaw{}
	}
	value = strings.TrimLeft(value, " ")
	if value != "" && slices.Contains(mainInputs, name) {
		const why = "never matches, because a tool's main input cannot be named"
		if r.Tool() == "WebFetch" {
			return hostFlaw(ParameterRule, why, value)
		}
		return Flaw{Kind: ParameterRule, Why: why, Fix: r.WithSpec(value)}
	}
	if list == rule.Allow && slices.Contains(commonParameters, name) {
		return Flaw{
			Kind:   ParameterRule,
			Why:    "never matches, because only a deny can name a parameter",
			Advice: "remove it, and deny the values that you do not want",
		}
	}
	return Flaw{}
}

// ignoredFlaw finds a specifier on a tool that is judged by another tool's rules.
func ignoredFlaw(r rule.Rule, list rule.List) Flaw {
	tool, _ := rule.LookupTool(r.Tool())
	deniesParameter := list != rule.Allow && r.NamesParameter()
	if tool.RulesOf == "" || r.IsWholeTool() || deniesParameter {
		return Flaw{}
	}
	subjects := "paths"
	if tool.Subject == rule.CommandSubject {
		subjects = "commands"
	}
	const format = "never matches, because the %s of %s are looked up in %s rules"
	why := fmt.Sprintf(format, subjects, tool.Name, tool.RulesOf)
	return Flaw{Kind: PathIgnored, Why: why, Fix: r.WithTool(tool.RulesOf)}
}

// MalformedHint says how to mend a rule that is not well formed.
func MalformedHint(r rule.Rule) string {
	text := r.String()
	tool := rule.Parse(strings.TrimSpace(r.Tool()))
	switch {
	case text == tool.String()+"()":
		return "write " + tool.String() + " alone for every use of the tool"
	case strings.HasSuffix(text, "\n"):
		return "it ends in a line break; write |- in place of |"
	case tool.WellFormed() && r.Unclosed():
		return "close the parenthesis, and quote this rule if it holds a comma or a #"
	case !r.HasParenthesis() && strings.Contains(text, " "):
		return "a command is written Bash(" + text + ")"
	}
	return "a rule is Tool or Tool(specifier), with nothing around it, as in Bash(git status)"
}

// ServerFlaw finds an MCP rule that misspells its server. It calls servers only for an MCP rule.
func ServerFlaw(r rule.Rule, servers func() []string) Flaw {
	written, tool, isMCP := r.MCP()
	if !isMCP || strings.Contains(written, "*") {
		return Flaw{}
	}
	meant := meantServer(rule.MCPName(written), servers())
	if meant == written {
		return Flaw{}
	}
	why := "never matches, because in a rule that server is called " + meant
	return Flaw{Kind: ServerName, Why: why, Fix: rule.ForMCP(meant, tool)}
}

// meantServer returns the name, as it stands in a rule, of the server that written most likely means.
func meantServer(written string, servers []string) string {
	if slices.ContainsFunc(servers, func(server string) bool { return rule.MCPName(server) == written }) {
		return written
	}
	// A name such as tracker.api is often cut short at the character that a rule cannot hold.
	for _, server := range servers {
		if strings.HasPrefix(rule.MCPName(server), written+"_") && !strings.HasPrefix(server, written+"_") {
			return rule.MCPName(server)
		}
	}
	return written
}
