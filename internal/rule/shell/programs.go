package shell

import (
	"path"
	"slices"
	"strings"
	"sync"

	"fleet/internal/rule/lazyregexp"
)

var anyArguments = lazyregexp.New(`^`)

// exactOnly holds the programs that no wildcard allows, each with the arguments for which that is so.
var exactOnly = sync.OnceValue(func() map[string]lazyregexp.Regexp {
	return map[string]lazyregexp.Regexp{
		".":      anyArguments,
		"alias":  anyArguments,
		"eval":   anyArguments,
		"exec":   anyArguments,
		"flock":  anyArguments,
		"ionice": anyArguments,
		"setsid": anyArguments,
		"source": anyArguments,
		"trap":   anyArguments,
		"watch":  anyArguments,

		"awk":  lazyregexp.New(`system *\(|\| *"|(^| )-f `),
		"find": lazyregexp.New(`(^| )-(delete|exec|execdir|fls|fprint|fprint0|fprintf|ok|okdir)( |$)`),
		"jq":   lazyregexp.New(`system *\(|(^| )(-f|-L|--from-file|--rawfile|--slurpfile)( |$)`),
	}
})

// unmodeledArguments holds the programs whose arguments a build inspects in ways that the model does not follow.
var unmodeledArguments = sync.OnceValue(func() map[string]lazyregexp.Regexp {
	return map[string]lazyregexp.Regexp{
		"awk": lazyregexp.New(`\||getline|system|@|(^| )(-[a-zA-EG-Z]|--)`),
		"jq": lazyregexp.New(`\b(import|include|input_filename|system)\b|` +
			`(^| )(-[a-zA-Z]*[fL]|--(from|lib|raw|slurp)-?(file|rary))`),
		"printf": lazyregexp.New(`^-v`),
		"set":    lazyregexp.New(`(^| )[-+]\w*[^-+euxo ]\w*( |$)`),
		"test":   lazyregexp.New(`(^| )-[vRt] |\[|-(eq|ne|lt|le|gt|ge) `),
		"[":      lazyregexp.New(`(^| )-[vRt] |\[|-(eq|ne|lt|le|gt|ge) `),
		"xargs":  lazyregexp.New(`(^| )(eval|exec|source|watch)( |$)`),
	}
})

// unmodeledPrograms change the shell's own state, or read code from their arguments.
var unmodeledPrograms = []string{
	"autoload", "bind", "compgen", "complete", "disown", "emulate", "enable", "fc", "gawk", "getopts", "hash", "jobs",
	"mapfile", "mawk", "nawk", "popd", "pushd", "read", "readarray", "shopt", "strace", "unalias", "unset", "wait",
	"zmodload",
}

// shellWords mean something else, or nothing, behind a variable or a wrapper.
var shellWords = []string{":", "[", "[[", "cd", "declare", "export", "local", "time"}

func (c Command) wrapsShellWord() bool {
	return slices.ContainsFunc(c.Layers(ForDenies)[1:], func(inner []Word) bool {
		return slices.Contains(shellWords, inner[0].Value)
	})
}

// checkProgram notes the quirks that come from a command's program.
func (l *Line) checkProgram(c Command) {
	words := c.Invocation()
	program := words[0].Value
	arguments := strings.Join(Values(words[1:]), " ")
	if len(words) < len(c.Words) {
		l.note(wrappedCommand)
	}
	if program == "read" {
		for _, name := range words[1:] {
			l.isLiteral[name.Value] = false
		}
	}
	switch {
	case words[0].Computed, words[0].Glob && program != "[", program == "":
		l.note(computedProgram)
	case program == "find" && slices.ContainsFunc(words, func(w Word) bool { return w.Glob }):
		l.note(findPattern)
	case listsArguments(exactOnly(), program, arguments):
		l.noteFor(exactOnlyProgram, program)
	case isInspected(program, arguments):
		l.noteFor(inspectedArguments, program)
	case program == "xargs" && slices.ContainsFunc(words, usesFiles):
		l.note(xargsFiles)
	case wrappers()[program].forAllows && !strings.HasPrefix(arguments, "-v "):
		l.noteFor(unknownWrapperArguments, program)
	case (program == "env" || program == "sudo") && mayBeChecked(c.Innermost(ForDenies)):
		l.noteFor(commandBehindWrapper, program)
	}
}

// listsArguments reports whether a table has a program, with an expression that matches its arguments.
func listsArguments(table map[string]lazyregexp.Regexp, program, arguments string) bool {
	expression, listed := table[program]
	return listed && expression().MatchString(arguments)
}

// isInspected reports whether a build looks into a command in a way that the model does not follow.
func isInspected(program, arguments string) bool {
	if name := path.Base(program); name != program {
		return exactOnly()[name] != nil || IsWrapper(name)
	}
	return listsArguments(unmodeledArguments(), program, arguments) ||
		slices.Contains(unmodeledPrograms, program) ||
		slices.Contains(otherWrappers, program)
}

// mayBeChecked reports whether a build would have more to check if it looked at the command behind env or sudo.
func mayBeChecked(inner []Word) bool {
	wrapsAnother := IsWrapper(inner[0].Value) && len(inner) > 1
	return wrapsAnother || exactOnly()[inner[0].Value] != nil || usesFiles(inner[0])
}
