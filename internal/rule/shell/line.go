// Package shell takes a command line apart as Claude Code does: into commands, their words and the files that they
// name. It knows no rules. Each construct that a build treats specially is a [Quirk].
package shell

import (
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

// Line is a command line, taken apart as far as Claude Code takes it apart.
type Line struct {
	// Source is the line without the white space around it.
	Source string
	// Commands holds every simple command, also those inside substitutions and loops.
	Commands []Command
	// Opaque says why Claude Code lets no wildcard allow the line, if that is so.
	Opaque string
	// Unsure names a construct on which the builds differ, or which was not measured.
	Unsure string
	// LostFolder says why a build may lose track of the current folder, if that is so.
	LostFolder string
	// Unparsed is set if a build may find other commands in the line.
	Unparsed bool
	// HasComplexSyntax is set for a line with more than plain words, lists and pipes. In such
	// a line a build may want a rule even for a command that only reads.
	HasComplexSyntax bool
	// Subshell and Background mark what an exact rule does not allow either.
	Subshell, Background bool
	// Piped is set if the line has a pipe.
	Piped bool
	// Branches is set if a command may run although the one before it failed.
	Branches bool

	// isLiteral holds, for each variable that the line has set, whether its value is plain text.
	isLiteral map[string]bool
	quirks    []quirkID
}

// Command is one simple command. It has no words if it holds only the redirections of a compound command.
type Command struct {
	// Text is the command as written, without its redirections.
	Text string
	// Redirected is the command as written, with them.
	Redirected string
	// Words are the variables that it sets, its program and its arguments.
	Words []Word

	// start and end are its offsets in the line.
	start, end uint
	// assignments is how many of the first words set a variable.
	assignments int
	// redirects are the files that its redirections open.
	redirects []File
}

// maxLineLength is the length past which a build no longer parses a command.
const maxLineLength = 10_000

// parsers are reused, since each has buffers that are larger than most command lines.
var parsers = sync.Pool{New: func() any { return syntax.NewParser() }}

// Parse takes a command line apart. A line that does not parse comes back as [Line.Unparsed], with no commands.
func Parse(text string) *Line {
	l := &Line{Source: strings.TrimSpace(text), isLiteral: map[string]bool{}}
	if len(l.Source) > maxLineLength {
		l.note(longLine)
		return l
	}
	parser, _ := parsers.Get().(*syntax.Parser)
	defer parsers.Put(parser)
	file, err := parser.Parse(strings.NewReader(l.Source), "")
	if err != nil {
		l.note(syntaxError)
		return l
	}
	l.checkSource()
	l.addStatements(file.Stmts)
	l.checkCommands()
	return l
}

// checkCommands notes the quirks that depend on all the commands together.
func (l *Line) checkCommands() {
	if l.hasCommentOrLineBreak() {
		l.note(commentOrLineBreak)
	}
	if len(l.Commands) == 0 {
		l.note(noCommand)
	}
	if len(l.Commands) > 1 && strings.Contains(l.Source, "&>") {
		l.note(redirectBothInList)
	}
	if l.Piped && l.Runs("cd") {
		l.note(cdInPipe)
	}
}

// hasCommentOrLineBreak looks at the text that lies outside the commands.
func (l *Line) hasCommentOrLineBreak() bool {
	var end uint
	for _, c := range l.Commands {
		if c.start >= end && strings.ContainsAny(l.Source[end:c.start], "\n#") {
			return true
		}
		end = max(end, c.end)
	}
	return strings.Contains(l.Source[end:], "#")
}

// Runs reports whether any command of the line runs a program.
func (l *Line) Runs(program string) bool {
	return slices.ContainsFunc(l.Commands, func(c Command) bool {
		return len(c.Words) > 0 && c.Invocation()[0].Value == program
	})
}

// SetsVariables reports whether the line sets a variable that later commands can use.
func (l *Line) SetsVariables() bool { return len(l.isLiteral) > 0 }

func (l *Line) textOf(node syntax.Node) string {
	return l.Source[node.Pos().Offset():node.End().Offset()]
}
