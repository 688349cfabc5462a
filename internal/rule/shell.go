package rule

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"

	"fleet/internal/rule/lazyregexp"
)

// script is a command line, taken apart as far as Claude Code takes it apart.
type script struct {
	source string
	// commands holds every simple command, also those inside substitutions and loops.
	commands []command
	// opaque says why Claude Code lets no wildcard allow the line, if that is so.
	opaque string
	// unsure names a construct on which the builds differ, or which was not measured.
	unsure string
	// subshell and background mark what an exact rule does not allow either.
	subshell, background bool
	// elaborate is set for a line with more than plain words, lists and pipes. In such
	// a line the newer build wants a rule even for a command that only reads.
	elaborate bool
	piped     bool
	// branches is set if a command may run although the one before it failed.
	branches bool
	// unparsed is set if a build may find other commands in the line.
	unparsed bool
	// literal holds, for each variable that the line has set, whether its value is plain text.
	literal map[string]bool
}

// command is one simple command.
type command struct {
	// text is the command as written, without its redirections.
	text string
	// redirected is the command as written, with them.
	redirected string
	// start and end are its offsets in the line.
	start, end uint
	// variables is how many of the first words set a variable.
	variables int
	words     []word
	redirects []redirect
}

type redirect struct {
	access access
	target word
}

// longestLine is the length past which a build no longer parses a command.
const longestLine = 10_000

// parsers are used again, since each has buffers that are larger than most command lines.
var parsers = sync.Pool{New: func() any { return syntax.NewParser() }}

func parseScript(line string) *script {
	s := &script{source: strings.TrimSpace(line), literal: map[string]bool{}}
	if len(s.source) > longestLine {
		s.giveUp("the command line is very long")
		return s
	}
	parser, _ := parsers.Get().(*syntax.Parser)
	defer parsers.Put(parser)
	file, err := parser.Parse(strings.NewReader(s.source), "")
	if err != nil {
		s.giveUp("the command line does not parse")
		return s
	}
	s.checkSource()
	s.addStatements(file.Stmts)
	// A comment, or a line break between commands, is more than the newer build's plain form has.
	end := uint(0)
	for _, c := range s.commands {
		s.elaborate = s.elaborate || c.start >= end && strings.ContainsAny(s.source[end:c.start], "\n#")
		end = max(end, c.end)
	}
	s.elaborate = s.elaborate || strings.Contains(s.source[end:], "#")
	if len(s.commands) == 0 {
		s.doubt("it runs no command")
	}
	if len(s.commands) > 1 && strings.Contains(s.source, "&>") {
		s.doubt("the newer build cannot split a line that has &>")
	}
	return s
}

func (s *script) hide(why string)  { s.opaque = cmp.Or(s.opaque, why) }
func (s *script) doubt(why string) { s.unsure = cmp.Or(s.unsure, why) }

// giveUp is [script.doubt] for a line in which a build may find other commands.
func (s *script) giveUp(why string) {
	s.unparsed = true
	s.doubt(why)
}

// runs reports whether any command of the line runs a program.
func (s *script) runs(program string) bool {
	return slices.ContainsFunc(s.commands, func(c command) bool { return len(c.words) > 0 && c.run()[0].value == program })
}

func (s *script) textOf(node syntax.Node) string {
	return s.source[node.Pos().Offset():node.End().Offset()]
}

// hasOddText reports whether a line holds what shells disagree about. A build looks for it in
// the whole line, inside quotes and here-documents too.
func hasOddText(line string) bool {
	return strings.ContainsFunc(line, isOddCharacter) || strings.ContainsAny(line, `\~=<`) && oddSequence().MatchString(line)
}

var oddSequence = lazyregexp.New(`\\[ \t]|[^ \t\n\\]\\\n|~\[|(^|[\s;&|])=[a-zA-Z_]|<\d*-\d*>`)

// isOddCharacter reports whether c is a control character, an unusual space or an invisible mark.
func isOddCharacter(c rune) bool {
	if c < 0x7f {
		return c < ' ' && c != '\t' && c != '\n'
	}
	return c == 0x7f || c == 0xa0 || c == 0x1680 || c == 0x3000 || c == 0xfeff ||
		0x2000 <= c && c <= 0x200f || 0x2028 <= c && c <= 0x202f || 0x205f <= c && c <= 0x2064
}

func (s *script) checkSource() {
	s.elaborate = strings.Contains(s.source, "\\\n")
	if hasOddText(s.source) {
		s.doubt("it holds text that shells read differently")
	}
	if hasQuoteInBraces(s.source) {
		s.hide("it has a quote inside braces")
	}
}

// hasQuoteInBraces reports whether a quote follows an unquoted { before the next }. Like
// a build, it takes no account of here-documents.
func hasQuoteInBraces(line string) bool {
	var quote byte
	inBraces := false
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == '\\' && quote != '\'':
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '\'' || c == '"':
			if inBraces {
				return true
			}
			quote = c
		case c == '{' || c == '}':
			inBraces = c == '{'
		}
	}
	return false
}

func (s *script) addStatements(statements []*syntax.Stmt) {
	s.branches = s.branches || len(statements) > 1
	for _, statement := range statements {
		s.addStatement(statement)
	}
}

func (s *script) addStatement(statement *syntax.Stmt) {
	s.elaborate = s.elaborate || statement.Negated
	if statement.Background {
		s.background = true
		s.hide("it starts a background job")
	}
	before := len(s.commands)
	var c command
	switch node := statement.Cmd.(type) {
	case *syntax.CallExpr:
		c = s.simpleCommand(node)
	case *syntax.DeclClause:
		c = s.declaration(node)
		// The parser does not hand over the variables that are set before it.
		s.unparsed = s.unparsed || statement.Pos() != node.Variant.Pos()
	case nil:
		s.doubt("it has a redirection without a command")
	default:
		s.addCompound(node)
		if len(statement.Redirs) > 0 {
			s.doubt("it redirects a compound command")
		}
	}
	for _, r := range statement.Redirs {
		c.redirects = append(c.redirects, s.redirection(r)...)
		if statement.Cmd != nil && r.Pos().Offset() < statement.Cmd.End().Offset() {
			s.doubt("a redirection stands before an argument")
		}
	}
	c.redirected, c.start, c.end = c.text, statement.Pos().Offset(), statement.End().Offset()
	if len(statement.Redirs) > 0 {
		c.redirected = s.textOf(statement)
	}
	if len(c.words) > 0 || len(c.redirects) > 0 {
		s.commands = slices.Insert(s.commands, before, c)
	}
}

func (s *script) addCompound(node syntax.Command) {
	if list, ok := node.(*syntax.BinaryCmd); ok {
		s.piped = s.piped || list.Op == syntax.Pipe || list.Op == syntax.PipeAll
		s.branches = s.branches || list.Op == syntax.OrStmt
		s.elaborate = s.elaborate || list.Op == syntax.PipeAll
		s.addStatement(list.X)
		s.addStatement(list.Y)
		return
	}
	s.elaborate = true
	switch node := node.(type) {
	case *syntax.IfClause:
		for ; node != nil; node = node.Else {
			s.addStatements(slices.Concat(node.Cond, node.Then))
		}
	case *syntax.WhileClause:
		s.addStatements(slices.Concat(node.Cond, node.Do))
	case *syntax.ForClause:
		s.addLoop(node)
	case *syntax.TimeClause:
		s.addTimed(node)
	case *syntax.Subshell:
		s.subshell = true
		s.hide("it has a subshell")
		s.addNested(node)
	case *syntax.Block, *syntax.CaseClause, *syntax.FuncDecl, *syntax.ArithmCmd:
		s.hide("it has a group, a case, a function or arithmetic")
		s.addNested(node)
	default:
		s.doubt("it has a [[ test, let or coproc")
		s.addNested(node)
	}
}

// addTimed takes time for the first word of a command, as a build does, though the shell has it as a keyword.
func (s *script) addTimed(clause *syntax.TimeClause) {
	if clause.PosixFormat || clause.Stmt == nil {
		s.giveUp("it gives time an option")
	}
	first := len(s.commands)
	s.addNested(clause)
	if first == len(s.commands) {
		return
	}
	switch c := &s.commands[first]; {
	case c.variables > 0:
		s.giveUp("it sets a variable after time")
	case c.start != clause.Stmt.Pos().Offset() || len(c.words) == 0 || slices.Contains(shellWords, c.words[0].value):
		s.giveUp("it times something other than a program")
	default:
		keyword := s.source[clause.Pos().Offset():c.start]
		c.text, c.redirected, c.start = keyword+c.text, keyword+c.redirected, clause.Pos().Offset()
		c.words = slices.Insert(c.words, 0, word{value: "time", source: "time"})
	}
}

func (s *script) addLoop(loop *syntax.ForClause) {
	s.doubt("it has a for loop")
	s.addNested(loop.Loop)
	if each, ok := loop.Loop.(*syntax.WordIter); ok {
		s.literal[each.Name.Value] = false
		for node := range syntax.Preorder(loop) {
			if use, ok := node.(*syntax.ParamExp); ok && use.Param != nil && use.Param.Value == each.Name.Value {
				s.hide("it uses a loop's variable")
			}
		}
	}
	s.addStatements(loop.Do)
}

// addNested adds the statements that stand anywhere inside node, since a deny holds for those too.
func (s *script) addNested(node syntax.Node) {
	syntax.Walk(node, func(inner syntax.Node) bool {
		statement, found := inner.(*syntax.Stmt)
		if found {
			s.addStatement(statement)
		}
		return !found
	})
}

func (s *script) simpleCommand(call *syntax.CallExpr) command {
	c := command{text: s.textOf(call), variables: len(call.Assigns)}
	for _, assignment := range call.Assigns {
		c.words = append(c.words, s.assignment(assignment, len(call.Args) == 0))
	}
	if len(call.Args) == 0 {
		s.doubt("it sets a shell variable")
		return command{}
	}
	for i, arg := range call.Args {
		w := s.word(arg)
		if w.fromShortDocument && (i == 0 || !strings.HasPrefix(call.Args[i-1].Lit(), "-")) {
			s.doubt("a here-document of one line is an operand")
		}
		c.words = append(c.words, w)
	}
	if c.wrapsShellWord() {
		s.giveUp("one of the shell's own words stands behind a variable or a wrapper")
	}
	s.checkProgram(c)
	return c
}

func (s *script) declaration(clause *syntax.DeclClause) command {
	name := clause.Variant.Value
	c := command{text: s.textOf(clause), words: []word{{value: name, source: name}}}
	for _, assignment := range clause.Args {
		c.words = append(c.words, s.assignment(assignment, true))
	}
	s.doubt("it sets a shell variable")
	return c
}

func (s *script) assignment(assignment *syntax.Assign, lasts bool) word {
	s.elaborate = true
	w := word{source: s.textOf(assignment)}
	if assignment.Name == nil || assignment.Array != nil || assignment.Index != nil || assignment.Append {
		s.doubt("it sets an array, or appends to a variable")
		s.addNested(assignment)
		return word{value: w.source, source: w.source, computed: true}
	}
	if assignment.Value != nil {
		// A value may be a bare substitution, which an argument may not.
		opaque := s.opaque
		value := s.word(assignment.Value)
		w.value, w.computed = value.value, value.computed
		if w.computed {
			s.opaque = opaque
			s.doubt("it computes the value of a variable")
		}
	}
	if lasts {
		s.literal[assignment.Name.Value] = !w.computed
	}
	w.value = assignment.Name.Value + "=" + w.value
	if oddLocale(w.value) {
		s.doubt("it sets an unusual locale")
	}
	return w
}

// redirection returns the file that r opens, if it opens one.
func (s *script) redirection(r *syntax.Redirect) []redirect {
	if r.Op == syntax.Hdoc || r.Op == syntax.DashHdoc {
		s.hereDocument(r)
		return nil
	}
	target := s.word(r.Word)
	switch {
	case r.Op == syntax.WordHdoc:
		s.elaborate = true
		return nil
	case r.Op == syntax.DplOut && (target.value == "1" || target.value == "2"), target.value == "/dev/null":
		return nil
	case r.Op == syntax.DplIn, r.Op == syntax.RdrInOut, r.Op == syntax.DplOut && strings.Trim(target.value, "0123456789-") == "":
		s.doubt("it has an unusual redirection")
		return nil
	case r.Op == syntax.RdrIn:
		return []redirect{{reads, target}}
	}
	return []redirect{{redirectsTo, target}}
}

func (s *script) hereDocument(r *syntax.Redirect) {
	s.elaborate = true
	restOfLine, _, _ := strings.Cut(s.source[r.Word.End().Offset():], "\n")
	switch {
	case r.Word.Lit() != "" && !strings.Contains(r.Word.Lit(), `\`):
		s.hide("the delimiter of a here-document is not quoted")
	case strings.TrimSpace(restOfLine) != "":
		s.hide("the line goes on after the delimiter of a here-document")
	}
	if r.Hdoc != nil {
		s.addNested(r.Hdoc)
	}
}
