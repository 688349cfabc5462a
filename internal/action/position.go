package action

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"fleet/internal/rule/lazyregexp"
)

// interpreter describes a family of programs that run the code which their arguments or their input name.
type interpreter struct {
	names *regexp.Regexp
	// inline matches the option that is followed by code.
	inline *regexp.Regexp
	// valued matches the options whose value is the next argument, and is not the script.
	valued *regexp.Regexp
	// startsInline means that the first operand is code even with no option before it.
	startsInline bool
}

func newInterpreter(names, inline, valued string) interpreter {
	whole := func(pattern string) *regexp.Regexp { return regexp.MustCompile("^(?:" + pattern + ")$") }
	return interpreter{names: whole(names), inline: whole(inline), valued: whole(valued)}
}

var interpreters = sync.OnceValue(func() []interpreter {
	awk := newInterpreter(`[gmn]?awk`, `-e`, `-[vF]`)
	awk.startsInline = true
	sed := newInterpreter(`g?sed`, `-[nrsuzE]*[ef]|--expression|--file`, `-l`)
	sed.startsInline = true
	return []interpreter{
		newInterpreter(`(ba|da|a|z|k|mk|c|tc|fi)?sh`, `-\w*c\w*`, `[-+]\w*[oO]|--rcfile|--init-file`),
		newInterpreter(`(python|pypy)[\d.]*`, `-\w*[cm]`, `-[WX]`),
		newInterpreter(`node|nodejs`, `-[ep]+|--eval|--print`, `-r|--require|--import`),
		newInterpreter(`(perl|ruby|lua)[\d.]*`, `-\w*[eE]`, `-[Ir]`),
		newInterpreter(`php[\d.]*`, `-r`, `-[cd]`),
		awk,
		sed,
	}
})

// wrappers run the program that one of their arguments names.
var wrappers = []string{
	"busybox", "doas", "env", "ionice", "nice", "nohup", "setsid", "stdbuf", "sudo", "time", "timeout", "xargs",
}

// wrapperSetting matches what a wrapper takes before the program: an option, a number or a variable.
var wrapperSetting = lazyregexp.New(`^(-|\d|\w+=)`)

// requireValuesStayText refuses a placeholder that stands where a program, an option's name or code is read.
func (t templates) requireValuesStayText() error {
	for i, arg := range t.args {
		start := arg.fixedStart()
		if !arg.isFixed() && strings.HasPrefix(start, "-") && !strings.Contains(start, "=") {
			return &TemplateError{
				Arg: i, Message: "a value could change the name of this option",
				Hint: "write --option={{.Params.NAME}}, or give the value as an argument of its own",
			}
		}
	}
	runs := codeOf(t.fixedStarts())
	words := t.markedWords()
	for i, word := range words {
		if !hasValue(word) {
			continue
		}
		if nested, _ := nestedCode(words[:i+1]); i < runs.end || slices.ContainsFunc(nested, hasValue) {
			return &TemplateError{
				Arg: i, Message: "a value here could choose the program, or be run as code",
				Hint: `name a fixed program or script, and pass the value after it, as in ` +
					`[sh, -c, 'echo "$1"', sh, "{{.Params.NAME}}"]`,
			}
		}
	}
	_, nestedRunsInput := nestedCode(words)
	if (runs.isInput || nestedRunsInput) && !t.stdin.isFixed() {
		return &TemplateError{
			Arg: StdinIndex, Message: "the program would run its input as code",
			Hint: "name a script in the command",
		}
	}
	return nil
}

// code is what the first words of a command say that it runs.
type code struct {
	// end is the number of those words: wrappers, the program and, for an interpreter, its script.
	end int
	// program is the one behind any wrappers, or "".
	program string
	// script is the file that an interpreter runs, or "".
	script string
	// isInput means that the program takes its code from its input.
	isInput bool
	// isInline means that the last of those words is code which follows an option such as -c.
	isInline bool
}

// fixedStarts returns the text of each argument up to its first placeholder.
func (t templates) fixedStarts() []string {
	var words []string
	for _, arg := range t.args {
		words = append(words, arg.fixedStart())
	}
	return words
}

func codeOf(words []string) code {
	start := programIndex(words)
	if start == len(words) {
		return code{end: start, isInput: true}
	}
	var found code
	for _, family := range interpreters() {
		if family.names.MatchString(filepath.Base(words[start])) {
			found = family.codeIn(words[start+1:])
		}
	}
	found.end += start + 1
	found.program = words[start]
	return found
}

// programIndex returns where the program stands behind its wrappers, or len(words) if there is none.
func programIndex(words []string) int {
	i := 0
	for i < len(words) && slices.Contains(wrappers, filepath.Base(words[i])) {
		i++
		for i < len(words) && wrapperSetting().MatchString(words[i]) {
			if wrapperOptionWithValue().MatchString(words[i]) {
				i++
			}
			i++
		}
	}
	return min(i, len(words))
}

// wrapperOptionWithValue matches the wrappers' options whose value is the next argument.
var wrapperOptionWithValue = lazyregexp.New(`^(-[CIgsu]|--(chdir|group|signal|unset|user))$`)

// codeIn returns what an interpreter's arguments say that it runs.
func (family interpreter) codeIn(args []string) code {
	isInline := family.startsInline
	for i := 0; i < len(args); i++ {
		switch word := args[i]; {
		case word == "-" || word == "/dev/stdin":
			return code{end: i + 1, isInput: true}
		case family.inline.MatchString(word):
			isInline = true
		case family.valued.MatchString(word):
			i++
		case strings.HasPrefix(word, "-"):
		case i+1 < len(args) && isInline && family.inline.MatchString(args[i+1]):
			// More code follows, as in perl -e A -e B.
		case isInline:
			return code{end: i + 1, isInline: i > 0 && family.inline.MatchString(args[i-1])}
		case slices.Contains(args[:i], "-s"):
			return code{end: i + 1, isInput: true}
		default:
			return code{end: i + 1, script: word}
		}
	}
	return code{end: len(args), isInput: true}
}
