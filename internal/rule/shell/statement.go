package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func (l *Line) addStatements(statements []*syntax.Stmt) {
	if len(statements) > 1 {
		l.Branches = true
	}
	for _, statement := range statements {
		l.addStatement(statement)
	}
}

func (l *Line) addStatement(statement *syntax.Stmt) {
	if statement.Negated {
		l.note(negation)
	}
	if statement.Background {
		l.Background = true
		l.note(backgroundJob)
	}
	// A command stands before those that are nested in its words.
	position := len(l.Commands)
	c := l.commandOf(statement)
	c.start = statement.Pos().Offset()
	c.end = statement.End().Offset()
	c.Redirected = c.Text
	for _, redirect := range statement.Redirs {
		c.Redirected = l.textOf(statement)
		c.redirects = append(c.redirects, l.redirection(redirect)...)
		if statement.Cmd != nil && redirect.Pos().Offset() < statement.Cmd.End().Offset() {
			l.note(earlyRedirection)
		}
	}
	if len(c.Words) > 0 || len(c.redirects) > 0 {
		l.Commands = slices.Insert(l.Commands, position, c)
	}
}

// commandOf returns the simple command of a statement. For a compound one it adds the parts, and returns no words.
func (l *Line) commandOf(statement *syntax.Stmt) Command {
	switch node := statement.Cmd.(type) {
	case *syntax.CallExpr:
		return l.simpleCommand(node)
	case *syntax.DeclClause:
		c := l.declaration(node)
		// The parser does not hand over the variables that are set before a declaration.
		if statement.Pos() != node.Variant.Pos() {
			l.note(prefixedDeclaration)
		}
		return c
	case *syntax.BinaryCmd:
		l.addList(node)
	case nil:
		l.note(loneRedirection)
		return Command{}
	default:
		l.addCompound(node)
	}
	if len(statement.Redirs) > 0 {
		l.note(redirectedCompound)
	}
	return Command{}
}

// addList adds both sides of a pipe, of && or of ||.
func (l *Line) addList(list *syntax.BinaryCmd) {
	switch list.Op {
	case syntax.Pipe:
		l.Piped = true
	case syntax.PipeAll:
		l.Piped = true
		l.note(pipeWithErrors)
	case syntax.OrStmt:
		l.Branches = true
	default:
	}
	l.addStatement(list.X)
	l.addStatement(list.Y)
}

func (l *Line) addCompound(node syntax.Command) {
	l.note(compoundCommand)
	switch node := node.(type) {
	case *syntax.IfClause:
		for ; node != nil; node = node.Else {
			l.addStatements(slices.Concat(node.Cond, node.Then))
		}
	case *syntax.WhileClause:
		l.addStatements(slices.Concat(node.Cond, node.Do))
	case *syntax.ForClause:
		l.addLoop(node)
	case *syntax.TimeClause:
		l.addTimed(node)
	case *syntax.Subshell:
		l.Subshell = true
		l.note(subshell)
		l.addNested(node)
	case *syntax.Block, *syntax.CaseClause, *syntax.FuncDecl, *syntax.ArithmCmd:
		l.note(group)
		l.addNested(node)
	default:
		l.note(testClause)
		l.addNested(node)
	}
}

// addTimed takes time for the first word of a command, as a build does, though the shell has it as a keyword.
func (l *Line) addTimed(clause *syntax.TimeClause) {
	if clause.PosixFormat || clause.Stmt == nil {
		l.note(timeOption)
	}
	first := len(l.Commands)
	l.addNested(clause)
	if first == len(l.Commands) {
		return
	}
	c := &l.Commands[first]
	switch {
	case c.assignments > 0:
		l.note(timedAssignment)
	case c.start != clause.Stmt.Pos().Offset(), len(c.Words) == 0, slices.Contains(shellWords, c.Words[0].Value):
		l.note(timedShellWord)
	default:
		keyword := l.Source[clause.Pos().Offset():c.start]
		c.Text = keyword + c.Text
		c.Redirected = keyword + c.Redirected
		c.start = clause.Pos().Offset()
		c.Words = slices.Insert(c.Words, 0, Word{Value: "time", Source: "time"})
	}
}

func (l *Line) addLoop(loop *syntax.ForClause) {
	l.note(forLoop)
	l.addNested(loop.Loop)
	if each, ok := loop.Loop.(*syntax.WordIter); ok {
		l.isLiteral[each.Name.Value] = false
		for node := range syntax.Preorder(loop) {
			if use, ok := node.(*syntax.ParamExp); ok && use.Param != nil && use.Param.Value == each.Name.Value {
				l.note(loopVariable)
			}
		}
	}
	l.addStatements(loop.Do)
}

// addNested adds the statements that stand anywhere inside node, since a deny holds for those too.
func (l *Line) addNested(node syntax.Node) {
	syntax.Walk(node, func(inner syntax.Node) bool {
		statement, found := inner.(*syntax.Stmt)
		if found {
			l.addStatement(statement)
		}
		return !found
	})
}

func (l *Line) simpleCommand(call *syntax.CallExpr) Command {
	c := Command{Text: l.textOf(call), assignments: len(call.Assigns)}
	onlyAssigns := len(call.Args) == 0
	for _, assign := range call.Assigns {
		c.Words = append(c.Words, l.assignmentWord(assign, onlyAssigns))
	}
	if onlyAssigns {
		l.note(shellAssignment)
		return Command{}
	}
	for i, arg := range call.Args {
		w := l.word(arg)
		followsOption := i > 0 && strings.HasPrefix(call.Args[i-1].Lit(), "-")
		if w.fromShortDocument && !followsOption {
			l.note(shortDocumentOperand)
		}
		c.Words = append(c.Words, w)
	}
	if c.wrapsShellWord() {
		l.note(wrappedShellWord)
	}
	l.checkProgram(c)
	return c
}

func (l *Line) declaration(clause *syntax.DeclClause) Command {
	name := clause.Variant.Value
	c := Command{Text: l.textOf(clause), Words: []Word{{Value: name, Source: name}}}
	for _, assign := range clause.Args {
		c.Words = append(c.Words, l.assignmentWord(assign, true))
	}
	l.note(shellAssignment)
	return c
}

// assignmentWord returns NAME=VALUE as a word. If the variable outlasts its command, the line remembers it.
func (l *Line) assignmentWord(assign *syntax.Assign, outlastsCommand bool) Word {
	l.note(assignment)
	source := l.textOf(assign)
	if assign.Name == nil || assign.Array != nil || assign.Index != nil || assign.Append {
		l.note(arrayAssignment)
		l.addNested(assign)
		return Word{Value: source, Source: source, Computed: true}
	}
	var value Word
	if assign.Value != nil {
		opaqueBefore := l.Opaque
		value = l.word(assign.Value)
		if value.Computed {
			// A value may be a bare substitution, which an argument may not.
			l.Opaque = opaqueBefore
			l.note(computedAssignment)
		}
	}
	name := assign.Name.Value
	if outlastsCommand {
		l.isLiteral[name] = !value.Computed
	}
	if isUnusualLocale(name, value.Value) {
		l.note(unusualLocale)
	}
	return Word{Value: name + "=" + value.Value, Source: source, Computed: value.Computed}
}

func isUnusualLocale(name, value string) bool {
	setsLocale := strings.HasPrefix(name, "LC_") || name == "LANG"
	return setsLocale && value != "C" && !strings.HasSuffix(value, ".UTF-8")
}

// redirection returns the file that r opens, if it opens one.
func (l *Line) redirection(r *syntax.Redirect) []File {
	if r.Op == syntax.Hdoc || r.Op == syntax.DashHdoc {
		l.addHereDocument(r)
		return nil
	}
	target := l.word(r.Word)
	toDescriptor := r.Op == syntax.DplOut && strings.Trim(target.Value, "0123456789-") == ""
	switch {
	case r.Op == syntax.WordHdoc:
		l.note(hereString)
		return nil
	case toDescriptor && (target.Value == "1" || target.Value == "2"), target.Value == "/dev/null":
		return nil
	case toDescriptor, r.Op == syntax.DplIn, r.Op == syntax.RdrInOut:
		l.note(unusualRedirection)
		return nil
	case r.Op == syntax.RdrIn:
		return []File{{Access: Reads, Word: target}}
	}
	return []File{{Access: RedirectsTo, Word: target}}
}

func (l *Line) addHereDocument(r *syntax.Redirect) {
	l.note(hereDocument)
	restOfLine, _, _ := strings.Cut(l.Source[r.Word.End().Offset():], "\n")
	switch {
	case r.Word.Lit() != "" && !strings.Contains(r.Word.Lit(), `\`):
		l.note(unquotedDelimiter)
	case strings.TrimSpace(restOfLine) != "":
		l.note(textAfterDelimiter)
	}
	if r.Hdoc != nil {
		l.addNested(r.Hdoc)
	}
}
