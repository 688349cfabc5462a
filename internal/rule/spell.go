package rule

import (
	"path"
	"strings"

	"fleet/internal/rule/glob"
	"fleet/internal/rule/lazyregexp"
	"fleet/internal/system/realpath"
)

// This file writes rules and reads their parts, so that no other package handles a rule's text.

// ForTool returns the rule for every call of a tool.
func ForTool(name string) Rule { return Parse(name) }

// ForName returns the rule for one agent or skill, such as Agent(Explore).
func ForName(tool, name string) Rule { return withContent(tool, name) }

// ForDomain returns the rule for fetching from a host. It may start with "*.".
func ForDomain(host string) Rule { return withContent("WebFetch", "domain:"+host) }

// ForMCP returns the rule for a server's tool, or for all its tools if tool is "".
func ForMCP(server, tool string) Rule {
	if tool == "" {
		return Parse(mcpPrefix + MCPName(server))
	}
	parts := strings.Split(tool, "*")
	for i := range parts {
		parts[i] = MCPName(parts[i])
	}
	return Parse(mcpPrefix + MCPName(server) + "__" + strings.Join(parts, "*"))
}

// ForPrefix returns the rule for a command that starts with words, as in Bash(go test *).
func ForPrefix(words ...string) Rule {
	return withContent("Bash", escape(strings.Join(words, " "), `\*`)+" *")
}

// ForArgument returns the rule for a command that starts with prefix and has text anywhere in its arguments, as in
// Bash(rg *--pre*).
func ForArgument(prefix, text string) Rule {
	return withContent("Bash", escape(prefix, `\*`)+" *"+text+"*")
}

// ForCommand returns the rule for one command line alone. There is none for a line with a
// star in it, which a rule would read as a wildcard.
func ForCommand(line string) (Rule, bool) {
	line = strings.TrimSpace(line)
	r := withContent("Bash", line)
	return r, line != "" && !strings.Contains(line, "*") && r.WellFormed() && r.Content() == line
}

// ForFile returns the Read or Edit rule for an absolute path. Inside the project it starts
// from there, so that it holds on every host. If the path is a folder, it matches all in it.
func ForFile(tool, file string, at Place) Rule { return forPath(tool, file, "", at) }

// ForFolder is [ForFile] for all that is below a folder.
func ForFolder(tool, dir string, at Place) Rule { return forPath(tool, dir, "/**", at) }

// ForExtension is [ForFile] for the files in a folder that end in ext, as in Edit(/*.py).
func ForExtension(tool, dir, ext string, at Place) Rule {
	return forPath(tool, dir, "/*"+escapePath(ext), at)
}

func forPath(tool, file, suffix string, at Place) Rule {
	file = path.Clean(file)
	project := at.project()
	// The project itself cannot be written from the project, since Read(/) names nothing.
	isBelowProject := realpath.Within(project, file) && (file != project || suffix != "")
	anchor := "/"
	if isBelowProject && project != "/" {
		anchor = ""
		file = strings.TrimPrefix(file, project)
	}
	return withContent(toolNamed(tool).judgedBy(), anchor+escapePath(strings.TrimSuffix(file, "/"))+suffix)
}

// ForCall returns the narrowest rule that matches a call, if a rule can be written for it.
// Whether that rule is enough to allow the call is for [Set.Judge] to say.
func ForCall(c Call, at Place) (Rule, bool) {
	r := ForTool(c.Tool)
	tool := toolNamed(c.Tool)
	switch tool.Subject {
	case CommandSubject:
		if tool.judgedBy() != "Bash" {
			return Rule{}, false
		}
		return ForCommand(c.Input)
	case PathSubject:
		r = ForFile(c.Tool, at.Abs(c), at)
	case URLSubject:
		host, _ := hostOf(c.Input)
		r = ForDomain(host)
	case NameSubject:
		r = ForName(tool.Name, c.subject())
	default:
	}
	wild := tool.Subject != PathSubject && strings.Contains(r.text, "*")
	_, name, isMCP := c.MCP()
	isWholeServer := isMCP && name == ""
	if wild || isWholeServer || r.Matches(Allow, c, at) != Yes {
		return Rule{}, false
	}
	return r, true
}

func withContent(tool, content string) Rule { return withSpec(tool, escape(content, `\()`)) }

func withSpec(tool, spec string) Rule {
	if spec == "" {
		return Parse(tool)
	}
	return Parse(tool + "(" + spec + ")")
}

// IsWholeTool reports whether r matches every call of its tools, as Bash and Bash(*) do.
func (r Rule) IsWholeTool() bool { return r.wellFormed && (r.Spec() == "" || r.Spec() == "*") }

// WithTool returns r with another tool's name.
func (r Rule) WithTool(name string) Rule { return withSpec(name, r.Spec()) }

// WithSpec returns the rule for r's tool with another specifier, which is taken as it is written.
func (r Rule) WithSpec(spec string) Rule { return withSpec(r.Tool(), spec) }

// Canonical returns r as a build lists it, so that two spellings of one rule are equal.
func (r Rule) Canonical() Rule {
	switch name := toolNamed(r.Tool()).Name; {
	case !r.wellFormed:
		return r
	case r.IsWholeTool():
		return Parse(name)
	default:
		return withContent(name, r.Content())
	}
}

// Words returns the whole words that every command matched by r starts with, and whether
// r has a wildcard. For Bash(git log --since=*) they are git and log.
func (r Rule) Words() (words []string, wildcard bool) {
	if !r.IsCommand() || r.IsWholeTool() {
		return nil, r.IsCommand()
	}
	t := commandTerm(r.Content())
	prefix := t.pattern.Prefix()
	words = strings.Fields(prefix)
	endsAtWord := t.exact || strings.HasSuffix(prefix, " ") || t.pattern.Equal(glob.Literal(prefix).OrFollowedBy(' '))
	if !endsAtWord && len(words) > 0 {
		words = words[:len(words)-1]
	}
	return words, !t.exact
}

// MapCommand returns a command rule with its text rewritten, and any other rule as it is.
func (r Rule) MapCommand(rewrite func(command string) string) Rule {
	if !r.IsCommand() || r.IsWholeTool() {
		return r
	}
	return withSpec(r.Tool(), rewrite(r.Spec()))
}

// plainDomain matches a specifier that holds a host's name or address, and nothing else.
var plainDomain = lazyregexp.New(`^domain:(?:[^\s/:@?#.\[\]][^\s/:@?#\[\]]*|\[[0-9A-Fa-f:.*]+\])$`)

// Domain returns the host, or the pattern of hosts, of a WebFetch rule.
func (r Rule) Domain() (string, bool) {
	host, ok := strings.CutPrefix(r.Spec(), "domain:")
	return host, ok && r.Tool() == "WebFetch" && plainDomain().MatchString(r.Spec())
}

// MCP returns the server and the tool that r names. The tool is "" or "*" for a whole server.
func (r Rule) MCP() (server, tool string, ok bool) { return splitMCP(r.Tool()) }

// Anchor returns where a path rule starts, and its pattern from there with no leading slash.
func (r Rule) Anchor() (anchor Anchor, pattern string, ok bool) {
	anchor, pattern = cutAnchor(strings.TrimRight(r.Content(), " \t"))
	return anchor, strings.TrimPrefix(pattern, "/"), r.IsPath() && !r.IsWholeTool()
}

// LiteralPath returns the absolute path that a path rule names before its first wildcard,
// and whether the rule matches just that path and all that is below it.
func (r Rule) LiteralPath(at Place) (file string, whole bool) {
	anchor, pattern, ok := r.Uncarved().Anchor()
	if !ok {
		return "", false
	}
	literal, rest := cutLiteralPath("/" + pattern)
	isOnePlace := anchor != NoAnchor || !atAnyDepth(pattern)
	return path.Join(at.dirOfAnchor(anchor), literal), isOnePlace && (rest == "" || rest == "/**")
}

// Reanchored returns a path rule that starts at anchor as one that starts at the absolute
// folder dir, written from the root. Any other rule comes back as it is.
func (r Rule) Reanchored(anchor Anchor, dir string) Rule {
	has, pattern, ok := r.Anchor()
	if !ok || has != anchor || r.CarvesOut() {
		return r
	}
	if anchor == NoAnchor && !strings.Contains(strings.TrimSuffix(pattern, "/"), "/") {
		pattern = "**/" + pattern
	}
	return withContent(r.Tool(), "/"+escapePath(strings.TrimSuffix(dir, "/"))+"/"+pattern)
}

// Uncarved returns a "!" rule without its "!", and any other rule as it is.
func (r Rule) Uncarved() Rule {
	if !r.CarvesOut() {
		return r
	}
	pattern := strings.TrimPrefix(strings.TrimPrefix(r.Spec(), "./"), "!")
	// What follows the "!" is a plain gitignore pattern, in which only / anchors.
	if strings.HasPrefix(pattern, "/") {
		return withSpec(r.Tool(), "/"+strings.TrimLeft(pattern, "/"))
	}
	return withSpec(r.Tool(), "./"+pattern)
}

// Glob returns the gitignore pattern of a path deny, written from the root: Read(.env) gives
// PROJECT/**/.env. It returns "" for a "!" rule and for any rule without a path.
func (r Rule) Glob(at Place) string {
	anchor, pattern, ok := r.Anchor()
	if !ok || r.CarvesOut() {
		return ""
	}
	if anchor == NoAnchor && atAnyDepth(pattern) {
		pattern = "**/" + pattern
	}
	return strings.TrimSuffix(at.dirOfAnchor(anchor), "/") + "/" + pattern
}

// AtAnyDepth reports whether r, as a path deny without an anchor, also matches in subfolders.
func (r Rule) AtAnyDepth() bool {
	anchor, pattern, ok := r.Anchor()
	return ok && anchor == NoAnchor && !r.CarvesOut() && (atAnyDepth(pattern) || strings.HasPrefix(pattern, "**/"))
}

// atAnyDepth reports whether a deny of a path without an anchor also matches in subfolders.
func atAnyDepth(pattern string) bool {
	return pattern != "**" && !strings.Contains(strings.TrimSuffix(strings.TrimSuffix(pattern, "/**"), "/"), "/")
}

// ForGlob returns the Read or Edit rule for a pattern that starts at the root, such as one from [Rule.Glob].
func ForGlob(tool, pattern string) Rule { return withContent(tool, "/"+pattern) }

// ForPath returns the Read or Edit rule for a path and all that is below it. The path is
// absolute, starts with ~, or is relative to the project.
func ForPath(tool, file string) Rule {
	file = escapePath(path.Clean(file))
	switch {
	case file == ".":
		file = "/**"
	case file == "~" || file == "/":
		file += "/**"
	case !strings.HasPrefix(file, "~/"):
		file = "/" + file
	}
	return withContent(tool, file)
}
