package rule

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"fleet/internal/diag"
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
	Fix Rule
	// Advice says what to do if there is no Fix.
	Advice string
}

// Flaw returns what is wrong with r in a list. It uses at only to find a mistaken anchor.
func (r Rule) Flaw(list List, at Place) Flaw {
	f := r.firstFlaw(list, at)
	// A rule can have several flaws, as write(/etc/x) does.
	const mostFlaws = 8
	for range mostFlaws {
		if f.Fix.IsZero() {
			return f
		}
		next := f.Fix.firstFlaw(list, at)
		if next.Kind == "" {
			return f
		}
		f.Fix, f.Advice = next.Fix, next.Advice
	}
	f.Fix, f.Advice = Rule{}, "write it anew, or remove it"
	return f
}

func (r Rule) firstFlaw(list List, at Place) Flaw {
	for _, find := range []func(Rule, List) Flaw{toolFlaw, parameterFlaw, webFlaw, syntaxFlaw, colonFlaw, spaceFlaw, compoundFlaw, ignoredFlaw} {
		if f := find(r, list); f.Kind != "" {
			return f
		}
	}
	if !r.IsPath() {
		return Flaw{}
	}
	if f := literalFlaw(r, at); f.Kind != "" {
		return f
	}
	return anchorFlaw(r, at)
}

// oddlyNamed fits a rule such as "Bash (x)", which Claude Code loads without a word,
// for a tool that does not exist.
var oddlyNamed = lazyRegexp(`(?s)^[^()a-z][^()]*(\(.+\))?$`)

// Skipped reports whether Claude Code refuses to load r. An interactive start then stops
// at a dialog that warns of it.
func (r Rule) Skipped(list List) bool {
	if !r.WellFormed() && oddlyNamed().MatchString(r.text) {
		return list == Allow && r.SkippedInAllow()
	}
	return nameFlaw(r, list).Kind != "" || r.LacksCapital() || webFlaw(r, list).Kind == SkippedRule || syntaxFlaw(r, list).Kind != ""
}

// SkippedInAllow reports whether r has a tool glob that Claude Code honours only
// in deny. In allow, a glob must stay inside one named MCP server.
func (r Rule) SkippedInAllow() bool {
	beforeGlob, _, hasGlob := strings.Cut(r.Tool(), "*")
	server, isMCP := strings.CutPrefix(beforeGlob, mcpPrefix)
	return hasGlob && (!isMCP || !strings.Contains(server, "__"))
}

// LacksCapital reports whether Claude Code skips r as a tool's name in lower case.
// Only an underscore excuses that, so mcp* is skipped and mcp__* is not.
func (r Rule) LacksCapital() bool {
	tool := r.Tool()
	return tool != "" && unicode.IsLower(rune(tool[0])) && !strings.Contains(tool, "_")
}

// nameFlaw finds a rule that is skipped for its shape or its tool's name.
func nameFlaw(r Rule, list List) Flaw {
	switch _, _, isMCP := r.MCP(); {
	case !r.WellFormed():
		return Flaw{Kind: SkippedRule, Why: "is skipped, because it is not Tool or Tool(specifier)", Advice: "write it in one of those forms"}
	case list == Allow && r.SkippedInAllow():
		return Flaw{
			Kind: SkippedRule, Why: "is skipped, because a * in an allowed tool's name must follow mcp__SERVER__",
			Advice: "name each tool, or each server as mcp__SERVER__*",
		}
	case isMCP && list != Allow && strings.Contains(r.Spec(), ":"):
		return Flaw{Kind: SkippedRule, Why: "is skipped by Claude Code 2.1.282, in which an MCP rule takes no parameter", Fix: ForTool(r.Tool())}
	case isMCP && r.Spec() != "":
		return Flaw{Kind: SkippedRule, Why: "is skipped, because an MCP rule takes no parentheses", Fix: ForTool(r.Tool())}
	}
	return Flaw{}
}

func toolFlaw(r Rule, list List) Flaw {
	if f := nameFlaw(r, list); f.Kind != "" {
		return f
	}
	_, known := LookupTool(r.Tool())
	if _, _, isMCP := r.MCP(); known || isMCP || strings.Contains(r.Tool(), "*") && !r.LacksCapital() {
		return Flaw{}
	}
	f := Flaw{Kind: UnknownTool, Why: "names no tool that fleet knows", Advice: "check the spelling; if your Claude Code has this tool, accept " + string(UnknownTool)}
	if name := diag.Closest(r.Tool(), ToolNames()); name != "" {
		f.Fix = r.WithTool(name)
	}
	if r.LacksCapital() {
		f.Kind, f.Why, f.Advice = SkippedRule, "is skipped, because a tool's name starts with a capital", "name a tool; a command is written Bash(COMMAND)"
	}
	return f
}

// vettedAsPath lists the tools whose specifier Claude Code vets as a path, whether
// or not it goes on to consult it.
var vettedAsPath = []string{"Edit", "Glob", "NotebookEdit", "NotebookRead", "Read", "Write"}

// syntaxFlaw finds a specifier that Claude Code refuses to load.
func syntaxFlaw(r Rule, _ List) Flaw {
	spec := r.Spec()
	switch backslashes := len(spec) - len(strings.TrimRight(spec, `\`)); {
	case backslashes%2 == 1:
		return Flaw{Kind: SkippedRule, Why: "is skipped, because the backslash escapes its closing parenthesis", Advice: "remove the backslash, or double it"}
	case r.text == "Bash(:*)":
		return Flaw{Kind: SkippedRule, Why: "is skipped, because no command stands before :*", Advice: "name a command, as in Bash(git push *)"}
	case strings.Contains(spec, ":*") && slices.Contains(vettedAsPath, r.Tool()):
		return Flaw{Kind: SkippedRule, Why: "is skipped, because :* is for commands only", Advice: "write * for part of a name, or /** for all below a folder"}
	}
	return Flaw{}
}

func parameterFlaw(r Rule, list List) Flaw {
	name, value, named := strings.Cut(r.Spec(), ":")
	value = strings.TrimLeft(value, " ")
	switch {
	case !named, r.text == "Bash(command:*)": // There, command is the shell's own word.
	case value != "" && slices.Contains([]string{"command", "file_path", "url"}, name):
		const why = "never matches, because a tool's main input cannot be named"
		if r.Tool() == "WebFetch" {
			return hostFlaw(ParameterRule, why, value)
		}
		return Flaw{Kind: ParameterRule, Why: why, Fix: withSpec(r.Tool(), value)}
	case list == Allow && slices.Contains([]string{"run_in_background", "dangerouslyDisableSandbox", "isolation", "model", "subagent_type"}, name):
		return Flaw{Kind: ParameterRule, Why: "never matches, because only a deny can name a parameter", Advice: "remove it, and deny the values that you do not want"}
	}
	return Flaw{}
}

var (
	// plainDomain is a specifier that holds a host's name or address, and nothing else.
	plainDomain = lazyRegexp(`^domain:(?:[^\s/:@?#.\[\]][^\s/:@?#\[\]]*|\[[0-9A-Fa-f:.*]+\])$`)
	// address finds the host in what people write for one. url.Parse would refuse a * in it.
	address = lazyRegexp(`^\s*(?:(?i:domain):\s*)*(?:[\w*]+://)?(?:[^/?#]*@)?(\[[^\]]*\]|[^\s/:?#]*)(?::[0-9*]*)?\s*(?:[/?#].*)?$`)
)

func webFlaw(r Rule, _ List) Flaw {
	switch spec := r.Spec(); {
	case spec == "" || spec == "*":
	case r.Tool() == "WebSearch" && strings.ContainsAny(spec, "*?"):
		return Flaw{Kind: SkippedRule, Why: "is skipped, because WebSearch takes no wildcard", Fix: ForTool("WebSearch")}
	case r.Tool() != "WebFetch":
	case !strings.HasPrefix(spec, "domain:") || strings.Contains(spec, "://"):
		return hostFlaw(SkippedRule, "is skipped, because WebFetch takes domain:HOST", spec)
	case !plainDomain().MatchString(spec):
		return hostFlaw(DomainRule, "never matches, because it is compared with the host's name alone", spec)
	}
	return Flaw{}
}

// hostFlaw offers the rule for the host that text names, if it names one.
func hostFlaw(kind FlawKind, why, text string) Flaw {
	f := Flaw{Kind: kind, Why: why, Advice: "name a host, as in WebFetch(domain:example.com)"}
	if m := address().FindStringSubmatch(text); m != nil {
		spec := "domain:" + m[1]
		if strings.HasPrefix(m[1], ".") {
			spec = "domain:*" + m[1]
		}
		if plainDomain().MatchString(spec) && !strings.EqualFold(m[1], "domain") {
			f.Fix = withSpec("WebFetch", spec)
		}
	}
	return f
}

// innerColonStar leaves out words such as http://localhost:* and me@host:*, where
// the colon is meant.
var innerColonStar = lazyRegexp(`((?:^| )[\w.-]+):\*( |\w|-)`)

func colonFlaw(r Rule, _ List) Flaw {
	if !r.IsCommand() || !strings.Contains(r.Spec(), ":*") {
		return Flaw{}
	}
	trimmed := trimEnd(r.Spec())
	prefix, final := strings.CutSuffix(trimmed, ":*")
	var why string
	switch {
	case final && trimmed != r.Spec():
		why = "matches only a command with that colon in it, because of the space after :*"
	case innerColonStar().MatchString(r.Spec()):
		why = "matches only a command with that colon in it, because :* is special only at the end"
	case final && strings.Contains(prefix, "*"):
		why = "matches only a command with a real * in it, because a final :* makes the other stars plain text"
	case final && prefix != trimEnd(prefix):
		why = "never matches, because of the space before :*"
	default:
		return Flaw{}
	}
	spec := strings.TrimSpace(innerColonStar().ReplaceAllString(prefix, "$1 *$2"))
	// With nothing left, the corrected rule would match every command.
	if spec == "" {
		return Flaw{Kind: ColonStar, Why: why, Advice: "name a command, as in Bash(git push *)"}
	}
	if final && !strings.HasSuffix(spec, "*") {
		spec += " *"
	}
	return Flaw{Kind: ColonStar, Why: why, Fix: withSpec(r.Tool(), spec)}
}

func trimEnd(text string) string { return strings.TrimRightFunc(text, unicode.IsSpace) }

// spaceFlaw finds white space at either end of a command. Claude Code trims it from
// a pattern with a *, but not from an exact command or a prefix before :*.
func spaceFlaw(r Rule, _ List) Flaw {
	trimmed := strings.TrimSpace(r.Spec())
	if !r.IsCommand() || trimmed == r.Spec() || strings.Contains(strings.TrimSuffix(trimmed, ":*"), "*") {
		return Flaw{}
	}
	return paddingFlaw(r, CommandSpace, "command")
}

// paddingFlaw is the flaw of a rule whose white space counts as part of a command or a path.
func paddingFlaw(r Rule, kind FlawKind, what string) Flaw {
	f := Flaw{Kind: kind, Why: "never matches, because the space counts as part of the " + what, Advice: "name a " + what + ", or remove the rule"}
	// With nothing left, the corrected rule would be the whole tool.
	if trimmed := strings.TrimSpace(r.Spec()); trimmed != "" {
		f.Fix = withSpec(r.Tool(), trimmed)
	}
	return f
}

// joined is two commands with an operator between them, and nothing before it that
// could quote it. After a leading star, the operator may be meant as text.
var joined = lazyRegexp(`^[^*'"\\(|;&][^'"\\(|;&]*(?:\|\|?|&&|;) *([^ |;&].*)$`)

// compoundFlaw finds a deny such as curl * | sh. Of Bash rules, only one with no
// wildcard is compared with a whole command line. PowerShell rules all are.
func compoundFlaw(r Rule, list List) Flaw {
	if list != Deny || r.Tool() != "Bash" || !strings.Contains(r.Spec(), "*") || !strings.ContainsAny(r.Spec(), "|&;") {
		return Flaw{}
	}
	m := joined().FindStringSubmatch(r.Spec())
	if m == nil {
		return Flaw{}
	}
	f := Flaw{Kind: CompoundRule, Why: "misses that command line, because a * is compared with one command of it at a time", Advice: "deny one of its commands by itself"}
	if strings.HasSuffix(r.Spec(), ":*") {
		f.Why = "misses that command line once it has more arguments, because :* is compared with one command of it at a time"
	}
	if last := strings.TrimRight(m[1], ":* "); slices.Contains(runners, last) {
		f.Fix = ForPrefix(last)
	}
	return f
}

// ignoredFlaw finds a specifier on a tool that is judged by another tool's rules.
func ignoredFlaw(r Rule, list List) Flaw {
	tool := toolNamed(r.Tool())
	if _, _, isParameter := r.parameter(tool, true); tool.RulesOf == "" || r.IsWholeTool() || isParameter && list != Allow {
		return Flaw{}
	}
	subjects := "paths"
	if tool.Subject == CommandSubject {
		subjects = "commands"
	}
	why := fmt.Sprintf("never matches, because the %s of %s are looked up in %s rules", subjects, tool.Name, tool.RulesOf)
	return Flaw{Kind: PathIgnored, Why: why, Fix: r.WithTool(tool.RulesOf)}
}

var (
	homeVariable    = lazyRegexp(`^/*\$(?:HOME|\{HOME\})/`)
	projectVariable = lazyRegexp(`^/*\$\{?(?:CLAUDE_PROJECT_DIR|PWD)\}?/`)
	// anyVariable leaves out names such as $id.ts and $RECYCLE.BIN.
	anyVariable = lazyRegexp(`\$\{[A-Z_]+\}|(?:^|/)\$[A-Z_]+(?:/|$)`)
	braces      = lazyRegexp(`\{[^{}]*,[^{}]*\}`)
)

// literalFlaw finds what a shell would expand and a path rule does not.
func literalFlaw(r Rule, at Place) Flaw {
	const unexpanded = "never matches, because variables are not expanded"
	const spellOut = "write the path from the root as //PATH, or from home as ~/PATH"
	spec := r.Spec()
	switch hasDollar := strings.Contains(spec, "$"); {
	case hasDollar && homeVariable().MatchString(spec):
		return Flaw{Kind: PathLiteral, Why: unexpanded, Fix: withSpec(r.Tool(), homeVariable().ReplaceAllString(spec, "~/"))}
	case hasDollar && projectVariable().MatchString(spec):
		fix := withSpec(r.Tool(), projectVariable().ReplaceAllString(spec, "/"))
		// $PWD/etc is in the role's folder, and as /etc it would be taken for the system's.
		if anchorFlaw(fix, at).Kind != "" {
			fix = withSpec(r.Tool(), "."+fix.Spec())
		}
		return Flaw{Kind: PathLiteral, Why: unexpanded, Fix: fix}
	case hasDollar && anyVariable().MatchString(spec):
		return Flaw{Kind: PathLiteral, Why: unexpanded, Advice: spellOut}
	case strings.Contains(spec, "{") && braces().MatchString(spec):
		return Flaw{Kind: PathLiteral, Why: "never matches, because braces are not expanded", Advice: "write one rule for each alternative"}
	// Claude Code trims the end of a path, but not its start.
	case strings.IndexFunc(spec, unicode.IsSpace) == 0:
		return paddingFlaw(r, PathLiteral, "path")
	case strings.Contains("/"+spec+"/", "/../"):
		return Flaw{Kind: PathLiteral, Why: "never matches, because .. is not resolved", Advice: spellOut}
	}
	return Flaw{}
}

// systemFolders are at the root of a file system, and seldom of a project.
var systemFolders = []string{
	"Applications", "Library", "System", "Users", "Volumes", "boot", "dev", "etc", "home", "mnt",
	"nix", "opt", "private", "proc", "root", "run", "sbin", "srv", "sys", "tmp", "usr", "var",
}

// anchorFlaw finds /etc/x where //etc/x was meant: the role has no such folder,
// and the file system is known to.
func anchorFlaw(r Rule, at Place) Flaw {
	anchor, pattern, ok := r.Anchor()
	if !ok || anchor != ProjectAnchor || at.Exists == nil {
		return Flaw{}
	}
	first, rest, _ := strings.Cut(pattern, "/")
	second, _, _ := strings.Cut(rest, "/")
	atRoot := slices.Contains(systemFolders, first) || second != "" && at.Exists("/"+first+"/"+second)
	if !atRoot || at.Exists(path.Join(at.project(), first)) {
		return Flaw{}
	}
	why := "looks below the role's folder, which has no " + first + "; the root of the file system is //"
	return Flaw{Kind: PathAnchor, Why: why, Fix: withSpec(r.Tool(), "/"+r.Spec())}
}

// MalformedHint says how to mend a rule that is not well formed.
func (r Rule) MalformedHint() string {
	switch tool := Parse(strings.TrimSpace(r.Tool())); {
	case r.text == tool.text+"()":
		return "write " + tool.text + " alone for every use of the tool"
	case strings.HasSuffix(r.text, "\n"):
		return "it ends in a line break; write |- in place of |"
	case tool.WellFormed() && r.Unclosed():
		return "close the parenthesis, and quote this rule if it holds a comma or a #"
	case !strings.Contains(r.text, "(") && strings.Contains(r.text, " "):
		return "a command is written Bash(" + r.text + ")"
	}
	return "a rule is Tool or Tool(specifier), with nothing around it, as in Bash(git status)"
}

// HasParenthesis reports whether r goes on after its tool, be it well formed or not.
func (r Rule) HasParenthesis() bool { return r.Tool() != r.text }

// Unclosed reports whether r opens more parentheses than it closes, as a rule does that was cut short.
func (r Rule) Unclosed() bool {
	unescaped := func(c string) int { return strings.Count(r.text, c) - strings.Count(r.text, `\`+c) }
	return unescaped("(") > unescaped(")")
}

// ServerFlaw finds an MCP rule that misspells its server. It calls servers only for such a rule.
func (r Rule) ServerFlaw(servers func() []string) Flaw {
	written, tool, ok := r.MCP()
	if !ok || strings.Contains(written, "*") {
		return Flaw{}
	}
	names, meant := servers(), MCPName(written)
	if !slices.ContainsFunc(names, func(name string) bool { return MCPName(name) == meant }) {
		// A name such as tracker.api is often cut short at the character that had to go.
		if i := slices.IndexFunc(names, func(name string) bool {
			return strings.HasPrefix(MCPName(name), meant+"_") && !strings.HasPrefix(name, meant+"_")
		}); i >= 0 {
			meant = MCPName(names[i])
		}
	}
	if meant == written {
		return Flaw{}
	}
	return Flaw{Kind: ServerName, Why: "never matches, because in a rule that server is called " + meant, Fix: ForMCP(meant, tool)}
}
