package rule

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"fleet/internal/rule/ascii"
	"fleet/internal/rule/glob"
	"fleet/internal/rule/lazyregexp"
)

// field is the part of a call that a pattern is compared with. The zero value is the
// tool's name. With a tool alone it is that tool's subject.
type field struct{ tool, parameter string }

var (
	toolField = field{}
	bashField = field{tool: "Bash"}
	readField = field{tool: "Read"}
	editField = field{tool: "Edit"}
)

func (f field) subject() Subject {
	if f.parameter != "" {
		return NoSubject
	}
	return toolNamed(f.tool).Subject
}

// sharesTextsWith reports whether the patterns of two fields can be compared, as those of Read and Edit can.
func (f field) sharesTextsWith(other field) bool {
	return f == other || (f.subject() == PathSubject && other.subject() == PathSubject)
}

// term is one pattern of a rule. Most rules have one. A rule that Claude Code skips has
// none, and a deny of a path behind a symlink has two.
type term struct {
	rule    Rule
	field   field
	pattern glob.Pattern
	// exact marks a command without a wildcard, which is also compared with a whole command line.
	exact bool
	// unsure marks a pattern that stands for a rule whose meaning is not established.
	// It matches at least what the rule does.
	unsure bool

	// own matches the paths that a path rule names, without those below them.
	own glob.Pattern
	// foldersOnly marks a path with a final slash.
	foldersOnly bool
	// relative marks a path without an anchor. Only those can be carved out.
	relative bool
	carveOut bool
}

// terms returns what r means in a list.
func (r Rule) terms(list List, at Place) []term {
	if r.Skipped(list) || !r.WellFormed() {
		return nil
	}
	if r.IsWholeTool() {
		return []term{{rule: r, pattern: toolPattern(r.Tool())}}
	}
	tool, known := LookupTool(r.Tool())
	var terms []term
	if name, value, ok := r.parameter(tool, known); ok && list != Allow {
		terms = append(terms, term{field: field{tool.Name, name}, pattern: glob.Stars(value)})
	}
	if tool.RulesOf == "" {
		for _, t := range subjectTerms(tool, r.Content(), list, at) {
			t.field = field{tool: tool.Name}
			terms = append(terms, t)
		}
	}
	for i := range terms {
		terms[i].rule = r
	}
	return terms
}

func subjectTerms(tool Tool, content string, list List, at Place) []term {
	switch {
	case tool.Subject == CommandSubject:
		return []term{commandTerm(content)}
	case tool.Subject == PathSubject:
		return pathTerms(content, list, at)
	case tool.Subject == URLSubject:
		host := strings.TrimRight(strings.ToLower(strings.TrimPrefix(content, "domain:")), ".")
		return []term{{pattern: glob.Host(host), unsure: !ascii.Is(host)}}
	case tool.Name == "Skill":
		return []term{{pattern: skillPattern(content)}}
	case tool.Name == "Agent":
		return []term{{pattern: glob.Literal(content)}}
	case tool.Unlisted == Unknown || tool.Field != "":
		return []term{{pattern: glob.Stars("*"), unsure: true}}
	}
	return nil
}

// Content returns the specifier without the escapes that belong to the rule's own syntax.
func (r Rule) Content() string {
	content := r.Spec()
	for _, escaped := range []string{`\(`, `\)`, `\\`} {
		content = strings.ReplaceAll(content, escaped, escaped[1:])
	}
	return content
}

// NamesParameter reports whether r has the form Tool(name:value), in which a deny matches by one of a call's fields.
func (r Rule) NamesParameter() bool {
	_, _, named := r.parameter(LookupTool(r.Tool()))
	return named
}

// parameter reads a specifier as name:value.
func (r Rule) parameter(tool Tool, known bool) (name, value string, ok bool) {
	name, value, ok = strings.Cut(r.Content(), ":")
	name = strings.TrimSpace(name)
	value = strings.TrimSpace(value)
	listed := known && tool.Field != ""
	return name, value, ok && name != "" && value != "" && (!listed || slices.Contains(tool.Parameters, name))
}

// toolPattern matches the present names of the tools that a rule's name stands for.
// A glob is not compared with old names: Task* does not match Task.
func toolPattern(name string) glob.Pattern {
	if server, tool, ok := splitMCP(name); ok && tool == "" && !strings.HasSuffix(server, "*") {
		return glob.Stars(mcpPrefix + server + "__*")
	}
	return glob.Stars(toolNamed(name).Name)
}

func skillPattern(content string) glob.Pattern {
	name := strings.TrimPrefix(content, "/")
	for _, wildcard := range []string{":*", " *"} {
		if prefix, ok := strings.CutSuffix(name, wildcard); ok {
			return glob.Join(prefix, "")
		}
	}
	return glob.Literal(name)
}

func commandTerm(content string) term {
	if prefix, ok := strings.CutSuffix(content, ":*"); ok && prefix != "" && !strings.Contains(prefix, "\n") {
		return term{pattern: glob.Literal(squeeze(prefix)).OrFollowedBy(' ')}
	}
	literals := splitAtStars(squeeze(strings.TrimSpace(content)))
	if len(literals) == 1 {
		return term{pattern: glob.Literal(content), exact: true}
	}
	// A lone star after a space also matches the command with no arguments.
	if bare, ok := strings.CutSuffix(literals[0], " "); ok && len(literals) == 2 && literals[1] == "" {
		return term{pattern: glob.Literal(bare).OrFollowedBy(' ')}
	}
	return term{pattern: glob.Join(literals...)}
}

// splitAtStars returns the text around each star that no backslash escapes.
func splitAtStars(pattern string) []string {
	var literals []string
	var literal []byte
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '\\' && i+1 < len(pattern) && (pattern[i+1] == '*' || pattern[i+1] == '\\'):
			i++
			literal = append(literal, pattern[i])
		case c == '*':
			literals = append(literals, string(literal))
			literal = nil
		default:
			literal = append(literal, c)
		}
	}
	return append(literals, string(literal))
}

// squeeze makes one space of each run of spaces and tabs, as a build does before it
// compares a wildcard with a command.
func squeeze(text string) string {
	if !strings.Contains(text, "  ") && !strings.Contains(text, "\t") {
		return text
	}
	return blanks().ReplaceAllString(text, " ")
}

var blanks = lazyregexp.New(`[ \t]+`)

// Anchor is the folder that a path rule starts from.
type Anchor uint8

// The anchors.
const (
	NoAnchor      Anchor = iota // path or ./path, from the current folder
	ProjectAnchor               // /path
	HomeAnchor                  // ~/path
	RootAnchor                  // //path
)

// cutAnchor returns a path's anchor, and the gitignore pattern that stands there.
func cutAnchor(content string) (Anchor, string) {
	switch {
	case strings.HasPrefix(content, "//"):
		return RootAnchor, content[1:]
	case strings.HasPrefix(content, "~/"):
		return HomeAnchor, content[1:]
	case strings.HasPrefix(content, "/"):
		return ProjectAnchor, content
	}
	return NoAnchor, strings.TrimPrefix(content, "./")
}

func (at Place) dirOfAnchor(anchor Anchor) string {
	return [...]string{at.project(), at.project(), at.home(), "/"}[anchor]
}

var slashes = lazyregexp.New(`//+`)

func pathTerms(content string, list List, at Place) []term {
	anchor, pattern := cutAnchor(strings.TrimRightFunc(content, unicode.IsSpace))
	if strings.Contains(pattern, "//") {
		pattern = slashes().ReplaceAllString(pattern, "/")
	}
	t := term{relative: anchor == NoAnchor}
	pattern, t.carveOut = strings.CutPrefix(pattern, "!")
	// A build drops a final /**, so the folder matches too. As a deny, a single name
	// that is left then matches at any depth.
	if folder, ok := strings.CutSuffix(pattern, "/**"); ok && folder != "" {
		pattern = folder
		if list == Allow && !t.carveOut && !strings.Contains(folder, "/") {
			pattern = "/" + folder
		}
	}
	pattern, t.foldersOnly = strings.CutSuffix(pattern, "/")
	if pattern == "" || pattern[0] == '#' {
		return nil
	}
	dir := at.dirOfAnchor(anchor)
	terms := []term{t.at(dir, pattern)}
	if list != Allow && anchor != NoAnchor && at.Resolve != nil {
		// A deny also holds where the symlinks in its literal part lead.
		literal, rest := cutLiteralPath(pattern)
		written := path.Join(dir, literal)
		if target := at.resolve(written); target != written && target != "/" {
			terms = append(terms, t.at("/", escapePath(target)+rest))
		}
	}
	return terms
}

// at gives t the pattern that stands in dir.
func (t term) at(dir, pattern string) term {
	t.own = glob.Gitignore(dir, pattern).IgnoringCase()
	t.pattern = t.own.OrFollowedBy('/')
	if t.foldersOnly {
		t.pattern = t.own.FollowedBy('/')
	}
	return t
}

// cutLiteralPath splits a pattern before the first name that has a wildcard.
func cutLiteralPath(pattern string) (literal, rest string) {
	i := strings.IndexAny(pattern, `*?[\`)
	if i < 0 {
		return pattern, ""
	}
	i = max(strings.LastIndex(pattern[:i], "/"), 0)
	return pattern[:i], pattern[i:]
}

// escapePath writes a path as a gitignore pattern that matches it alone.
func escapePath(file string) string { return escape(file, `\*?[]`) }

func escape(text, special string) string {
	var escaped strings.Builder
	for _, c := range text {
		if strings.ContainsRune(special, c) {
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(c)
	}
	return escaped.String()
}
