package shell

import (
	"maps"
	"slices"
	"strings"

	"fleet/internal/rule/lazyregexp"
)

// Safety is whether Claude Code lets any role run a command. The values are ordered, so that the safety of a whole
// is the least of its parts.
type Safety uint8

// The values of [Safety].
const (
	// NeedsRule means that the command runs only if an allow matches it.
	NeedsRule Safety = iota
	// MaybeReadOnly means that the builds differ, or that this use was not measured.
	MaybeReadOnly
	// ReadOnly means that the command needs no rule.
	ReadOnly
)

// readOnlyIf is ReadOnly for a use that was measured to need no rule, and MaybeReadOnly for any other.
func readOnlyIf(measured bool) Safety {
	if measured {
		return ReadOnly
	}
	return MaybeReadOnly
}

// Readers returns, in order, the programs and subcommands of which some uses need no rule.
func Readers() []string { return slices.Sorted(maps.Keys(readers())) }

// ReadOnlyExamples returns a command for each program and each option that the model takes
// to need no rule, and one for each option that it takes to need one.
func ReadOnlyExamples() (examples []string) {
	values := strings.NewReplacer("-NUMBER", "-5", "--format=", "--format=%h", "--pretty=", "--pretty=%h")
	for _, name := range Readers() {
		operand := ""
		if fileUses()[name].script || name == "git grep" {
			operand = " a"
		}
		// The dot stands for the command without an option.
		options := values.Replace(". " + readers()[name].options + " " + readers()[name].refused)
		for option := range strings.FieldsSeq(options) {
			switch bare := strings.TrimRight(option, "=#"); {
			case option == "." || option == "*":
				option = ""
			case bare != option && strings.HasPrefix(option, "--"):
				option = bare + "=5"
			case bare != option:
				option = bare + " 5"
			}
			examples = append(examples, strings.TrimSpace(name+" "+option)+operand)
		}
	}
	return slices.Compact(examples)
}

// Safety reports whether Claude Code lets any role run c, as far as its words go. c must have words.
func (c Command) Safety() Safety {
	const longestName = 3 // This is the number of words in "git stash list".
	words := c.Innermost(ForAllows)
	values := Values(words)
	for n := min(len(words), longestName); n > 0; n-- {
		name := strings.Join(values[:n], " ")
		if r, listed := readers()[name]; listed {
			return r.safety(name, words[n:])
		}
	}
	switch {
	case slices.Contains(partlyReaders, values[0]), words[0].Computed:
		return MaybeReadOnly
	case values[0] == "xargs" && (len(values) == 1 || slices.ContainsFunc(values, readsBehindXargs)):
		return MaybeReadOnly
	}
	return NeedsRule
}

func readsBehindXargs(program string) bool {
	return slices.Contains([]string{"echo", "egrep", "fgrep", "grep", "head", "printf", "tail", "wc"}, program)
}

// safety judges the arguments of the reader with a name.
func (r reader) safety(name string, args []Word) Safety {
	safety := ReadOnly
	for _, arg := range args {
		safety = min(safety, r.wordSafety(name, arg))
	}
	values := Values(args)
	if r.options == "*" {
		readsFileList := slices.ContainsFunc(values, func(arg string) bool {
			return strings.Contains(arg, "-files0-from")
		})
		return min(safety, readOnlyIf(!readsFileList))
	}
	operands, ofOptions := r.split(name, values)
	return min(safety, ofOptions, r.operandSafety(name, operands, values, ofOptions))
}

// expansionLike matches quoted text that a build is wary of all the same.
var expansionLike = lazyregexp.New("[$`\n]|\\{.*(,|\\.\\.)")

// wordSafety judges what the shell could make of one argument.
func (r reader) wordSafety(name string, arg Word) Safety {
	switch {
	case arg.Computed && strings.Contains(arg.Value, "$?"):
		return NeedsRule
	case arg.Computed:
		return MaybeReadOnly
	case name == "grep" && strings.ContainsAny(arg.Value, "$`\n"):
		return NeedsRule
	case arg.Glob && !r.globs:
		return MaybeReadOnly
	}
	return readOnlyIf(name == "echo" || name == "jq" || !expansionLike().MatchString(arg.Value))
}

var (
	printedLines = lazyregexp.New(`^(\d+(,\d+)?p;?)+$`)
	// substitution lists the characters that were measured to be harmless on either side of one.
	substitution = lazyregexp.New(`^s(/[\w \t"%&()*+,.:<=>?@\[\]^|$-]*){2}/g?$`)
	// resemblesSedCommand matches text that a build may take for sed's y, w or e command.
	resemblesSedCommand = lazyregexp.New(`y.*[wWeE]|[wWeE].*y|\s[wWeE]`)
	readsEnv            = lazyregexp.New(`\benv\b|\$ENV|\$__`)
)

// operandSafety judges the operands among args. ofOptions is the safety of the other arguments.
func (r reader) operandSafety(name string, operands, args []string, ofOptions Safety) Safety {
	text := strings.Join(append(operands, ""), " ")
	mayBeOptionValue := len(args) > len(operands) && name != "uniq"
	switch {
	case name == "sed":
		return readOnlyIf(isPlainSed(operands, slices.Contains(args, "-n")))
	case name == "jq" && readsEnv().MatchString(text):
		return MaybeReadOnly
	case r.operands == nil || r.operands().MatchString(text):
		return ReadOnly
	case slices.Contains(args, "--list"), slices.Contains(args, "-l"):
		return readOnlyIf(strings.HasPrefix(name, "git "))
	case r.strict && ofOptions == ReadOnly && !mayBeOptionValue:
		return NeedsRule
	}
	return MaybeReadOnly
}

// isPlainSed reports whether sed only prints some lines, or makes one substitution in its input, in a form that
// needs no rule. quiet is whether it has -n.
func isPlainSed(operands []string, quiet bool) bool {
	if len(operands) == 0 {
		return false
	}
	script := operands[0]
	if quiet {
		return printedLines().MatchString(script)
	}
	return len(operands) == 1 && substitution().MatchString(script) && !resemblesSedCommand().MatchString(script)
}

// split returns the operands among args, and the safety of the options.
func (r reader) split(name string, args []string) (operands []string, safety Safety) {
	options := strings.Fields(r.options)
	// These two take a value only after "=".
	takesNextWord := name != "git rev-parse" && name != "git status"
	safety = ReadOnly
	for i := 0; i < len(args); i++ {
		arg := args[i]
		option, value, attached := strings.Cut(arg, "=")
		takesNumber := slices.Contains(options, option+"#")
		switch {
		case arg == "--":
			return append(operands, args[i+1:]...), safety
		case !strings.HasPrefix(arg, "-") || arg == "-":
			operands = append(operands, arg)
		case slices.Contains(strings.Fields(r.refused), option):
			// After an option that is not known, this word may be that option's value.
			if safety != ReadOnly {
				return operands, MaybeReadOnly
			}
			return operands, NeedsRule
		case slices.Contains(options, arg), isBundle(name, arg, options):
		case takesNumber || slices.Contains(options, option+"="):
			if !attached && takesNextWord && i+1 < len(args) {
				i++
				value = args[i]
			}
			safety = min(safety, readOnlyIf(isPlainValue(option, value, takesNumber)))
		default:
			safety = MaybeReadOnly
		}
	}
	return operands, safety
}

var (
	number       = lazyregexp.New(`^\d+$`)
	numberOption = lazyregexp.New(`^-[ABCm]\d+$`)
	logFormat    = lazyregexp.New(`^(oneline|short|medium|full|fuller|raw|([^%]*%[^G(])+[^%]*)$`)
)

// isBundle reports whether an argument is several harmless options in one, as -rn is, or a count.
func isBundle(name, arg string, options []string) bool {
	switch {
	case number().MatchString(arg[1:]):
		return slices.Contains(options, "-NUMBER")
	case numberOption().MatchString(arg):
		return name == "grep" || name == "rg"
	}
	if slices.Contains([]string{"jq", "uniq", "sed", "test"}, name) {
		return false
	}
	isUnknown := func(letter rune) bool { return !slices.Contains(options, "-"+string(letter)) }
	return !strings.ContainsFunc(arg[1:], isUnknown)
}

func isPlainValue(option, value string, numeric bool) bool {
	switch {
	case numeric:
		return number().MatchString(value)
	case option == "--format" || option == "--pretty":
		return logFormat().MatchString(value)
	}
	return value != "" && !strings.HasPrefix(value, "-")
}
