package confine

import (
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"fleet/internal/rule"
)

// scriptSuffixes mark the arguments of an interpreter that are code.
var scriptSuffixes = []string{
	".bash", ".cjs", ".go", ".js", ".lua", ".mjs", ".mts", ".php", ".pl", ".ps1", ".py", ".rb", ".sh", ".ts", ".zsh",
}

// unresolved stands for a variable whose value only the running hook knows.
const unresolved = "\x01"

// hookEnvironment expands a command line so that a path from the launch folder comes
// out relative, and a path from the home starts with [Home].
var hookEnvironment = expand.FuncEnviron(func(name string) string {
	switch name {
	case "CLAUDE_PROJECT_DIR", "PWD":
		return "."
	case "HOME":
		return Home
	case "IFS":
		return ""
	}
	return unresolved
})

// ProgramsOfLine returns the files that a shell command line names as programs or
// scripts. It goes by the text alone, so it does not see what those files load.
func ProgramsOfLine(line string) []string {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return nil // The shell would run none of it either.
	}
	var programs []string
	for node := range syntax.Preorder(file) {
		if call, ok := node.(*syntax.CallExpr); ok {
			var words []string
			for _, arg := range call.Args {
				words = append(words, expandWord(arg))
			}
			programs = append(programs, programsOfWords(words)...)
		}
	}
	return programs
}

// ProgramsOfArgs is [ProgramsOfLine] for a command that is started with no shell.
func ProgramsOfArgs(command string, args []string) []string {
	words := append([]string{command}, args...)
	for i, text := range words {
		// Claude Code expands variables in these itself.
		word, err := syntax.NewParser().Document(strings.NewReader(text))
		if err == nil && strings.Contains(text, "${") {
			words[i] = expandWord(word)
		}
	}
	return programsOfWords(words)
}

func expandWord(word *syntax.Word) string {
	// With no way given to run a command substitution, expanding one is an error.
	text, err := expand.Literal(&expand.Config{Env: hookEnvironment}, word)
	if err != nil {
		return unresolved
	}
	return text
}

// programsOfWords returns the program if it is named by its path and, if it runs what
// follows, the first path among its arguments or else the first script.
func programsOfWords(words []string) []string {
	if len(words) == 0 {
		return nil
	}
	var programs []string
	if strings.Contains(words[0], "/") && isPlainPath(words[0]) {
		programs = append(programs, Clean(words[0]))
	}
	if !rule.Launches(words) {
		return programs
	}
	for i, word := range words[1:] {
		switch {
		case words[i] == "-c":
			return append(programs, ProgramsOfLine(word)...)
		case !isPlainPath(word):
		case slices.Contains(scriptSuffixes, filepath.Ext(word)):
			return append(programs, Clean(word))
		case i == 0 && strings.Contains(word, "/") && word[0] != '@':
			return append(programs, Clean(word))
		}
	}
	return programs
}

func isPlainPath(word string) bool {
	if word == "" || word[0] == '-' || Clean(word) == "." {
		return false
	}
	return !HasWildcard(word) && !strings.Contains(word, unresolved)
}
