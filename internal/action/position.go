package action

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// interpreter describes a family of programs that run the code which their arguments or their input name.
type interpreter struct {
	names *regexp.Regexp
	// inline matches the option that is followed by code.
	inline *regexp.Regexp
	// valued matches the options whose value is the next argument, and is not the script.
	valued *regexp.Regexp
}

func newInterpreter(names, inline, valued string) interpreter {
	whole := func(pattern string) *regexp.Regexp { return regexp.MustCompile("^(?:" + pattern + ")$") }
	return interpreter{names: whole(names), inline: whole(inline), valued: whole(valued)}
}

var interpreters = sync.OnceValue(func() []interpreter {
	return []interpreter{
		newInterpreter(`(ba|da|a|z|k|mk|c|tc|fi)?sh`, `-\w*c\w*`, `[-+]\w*[oO]|--rcfile|--init-file`),
		newInterpreter(`(python|pypy)[\d.]*`, `-\w*[cm]`, `-[WX]`),
		newInterpreter(`node|nodejs`, `-[ep]+|--eval|--print`, `-r|--require|--import`),
		newInterpreter(`(perl|ruby|lua)[\d.]*`, `-\w*[eE]`, `-[Ir]`),
		newInterpreter(`php[\d.]*`, `-r`, `-[cd]`),
		newInterpreter(`[gmn]?awk`, `-f`, `-[vF]`),
	}
})

// wrappers run the program that one of their arguments names.
var wrappers = []string{
	"busybox", "doas", "env", "ionice", "nice", "nohup", "setsid", "stdbuf", "sudo", "time", "timeout", "xargs",
}

// wrapperSetting matches what a wrapper takes before the program: an option, a number or a variable.
var wrapperSetting = regexp.MustCompile(`^(-|\d|\w+=)`)

// requireValuesStayText refuses a placeholder that stands where a program, an option's name or code is read.
func (t templates) requireValuesStayText() error {
	for i, arg := range t.args {
		start := arg.fixedStart()
		if !arg.isFixed() && strings.HasPrefix(start, "-") && !strings.Contains(start, "=") {
			return &TemplateError{Arg: i, Message: "a value could change the name of this option",
				Hint: "write --option={{.Params.NAME}}, or give the value as an argument of its own"}
		}
	}
	end, runsInput := t.endOfCode()
	for i, arg := range t.args[:end] {
		if !arg.isFixed() {
			return &TemplateError{Arg: i, Message: "a value here could choose the program, or be run as code",
				Hint: `name a fixed program or script, and pass the value after it, as in ` +
					`[sh, -c, 'echo "$1"', sh, "{{.Params.NAME}}"]`}
		}
	}
	if runsInput && !t.stdin.isFixed() {
		return &TemplateError{Arg: StdinIndex, Message: "the program would run its input as code",
			Hint: "name a script in the command"}
	}
	return nil
}

// endOfCode returns how many of the first arguments say what runs: wrappers, the program and, for an interpreter,
// its script. It also reports whether the program takes its code from its input.
func (t templates) endOfCode() (end int, runsInput bool) {
	words := make([]string, len(t.args))
	for i, arg := range t.args {
		words[i] = arg.fixedStart()
	}
	program := programIndex(words)
	if program == len(words) {
		return program, true
	}
	for _, family := range interpreters() {
		if family.names.MatchString(filepath.Base(words[program])) {
			length, runsInput := family.endOfScript(words[program+1:])
			return program + 1 + length, runsInput
		}
	}
	return program + 1, false
}

// programIndex returns where the program stands behind its wrappers, or len(words) if there is none.
func programIndex(words []string) int {
	i := 0
	for i < len(words) && slices.Contains(wrappers, filepath.Base(words[i])) {
		i++
		for i < len(words) && wrapperSetting.MatchString(words[i]) {
			if wrapperOptionWithValue.MatchString(words[i]) {
				i++
			}
			i++
		}
	}
	return min(i, len(words))
}

// wrapperOptionWithValue matches the wrappers' options whose value is the next argument.
var wrapperOptionWithValue = regexp.MustCompile(`^(-[CISgsu]|--(chdir|group|signal|split-string|unset|user))$`)

// endOfScript returns how many of an interpreter's arguments say which code it runs.
func (family interpreter) endOfScript(args []string) (length int, runsInput bool) {
	isInline := false
	for i := 0; i < len(args); i++ {
		switch word := args[i]; {
		case word == "-" || word == "/dev/stdin":
			return i + 1, true
		case family.inline.MatchString(word):
			isInline = true
		case family.valued.MatchString(word):
			i++
		case strings.HasPrefix(word, "-"):
		case i+1 < len(args) && isInline && family.inline.MatchString(args[i+1]):
			// More code follows, as in perl -e A -e B.
		default:
			return i + 1, !isInline && slices.Contains(args[:i], "-s")
		}
	}
	return len(args), true
}
