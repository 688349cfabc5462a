package action

import (
	"path/filepath"
	"slices"
	"strings"

	"fleet/internal/policy"
	"fleet/internal/rule/lazyregexp"
)

// valueMark stands for a placeholder in a command's words. No argument can hold it.
const valueMark = "\x00"

var (
	// codeReaders hand their arguments or their input to a shell, or read them in a language of their own.
	codeReaders = lazyregexp.New(`^(autossh|mosh|rsh|sshpass|scp|sftp|rsync|ansible(-playbook)?|` +
		`su|runuser|sg|chroot|flock|nsenter|unshare|systemd-run|watch|script|parallel|xargs|tmux|screen|` +
		`at|batch|crontab|g?make|just|m4|bc|dc|ed|ex|n?vim?|emacs|gdb|expect|tclsh|osascript|pwsh|powershell|` +
		`Rscript|R|julia|deno|bun|psql|mysql|mariadb|sqlite3?|sqlcmd|duckdb|mongo(sh)?|(redis|valkey)-cli)$`)
	// containerTools run the command that follows their subcommand exec or run.
	containerTools = lazyregexp.New(`^(docker(-compose)?|podman|nerdctl|kubectl|oc|lxc|incus)$`)
	// codeOption matches the options whose value is code, whatever the program.
	codeOption = lazyregexp.New(`^(--(command|cmd|eval|exec|execute|expression|script|jq|rsh|entrypoint|` +
		`upload-pack|receive-pack|to-command))$`)
	// sshOptionWithValue matches ssh's options whose value is the next argument.
	sshOptionWithValue = lazyregexp.New(`^-[46AaCfGgKkMNnqsTtVvXxYy]*[BbcDEeFIiJLlmOoPpQRSWw]$`)
	// commandStart matches what a shell reads a program's name after.
	commandStart = lazyregexp.New("[;&|(`\n]+")
	// shellKeywords may stand before a program's name.
	shellKeywords = []string{"!", "{", ".", "command", "do", "else", "eval", "exec", "if", "source", "then", "while"}
	// plainWord has no character that a shell or a query language gives a meaning.
	plainWord = lazyregexp.New(`^\w[\w./:+-]*$`)
)

// markedWords returns the arguments, with [valueMark] in place of each placeholder.
func (t templates) markedWords() []string {
	words := make([]string, len(t.args))
	for i, arg := range t.args {
		for _, p := range arg {
			words[i] += p.text
			if p.isPlaceholder() {
				words[i] += valueMark
			}
		}
	}
	return words
}

func hasValue(word string) bool { return strings.Contains(word, valueMark) }

// nestedCode returns what each command inside of words runs: that which ssh sends to its host, and an interpreter
// that another program starts, as in docker exec NAME sh -c CODE.
func nestedCode(words []string) (codeWords []string, isInput bool) {
	for i := programIndex(words); i < len(words); i++ {
		if isSSH(words, i) {
			remote, remoteIsInput := shellCode(remoteCommand(words[i+1:]))
			return slices.Concat(codeWords, remote), isInput || remoteIsInput
		}
		if !namesProgram(words[i]) {
			continue
		}
		// Without more to go by, a word such as "node" is more likely a name than a program.
		runs := codeOf(words[i:])
		if runs.isInline {
			codeWords = append(codeWords, words[i:i+runs.end]...)
		}
		isInput = isInput || (runs.isInput && startsContainerCommand(words[:i]))
	}
	return codeWords, isInput
}

// shellCode returns what each command of a shell's line runs.
func shellCode(line string) (codeWords []string, isInput bool) {
	for i, command := range commandStart().Split(line, -1) {
		words := strings.Fields(command)
		for len(words) > 0 && slices.Contains(shellKeywords, words[0]) {
			words = words[1:]
		}
		if i > 0 && len(words) == 0 {
			continue
		}
		runs := codeOf(words)
		inner, innerIsInput := nestedCode(words)
		codeWords = slices.Concat(codeWords, words[:runs.end], inner)
		isInput = isInput || runs.isInput || innerIsInput
	}
	return codeWords, isInput
}

// namesProgram reports whether a word has the form of a program's name or path.
func namesProgram(word string) bool { return filepath.IsAbs(word) || !strings.Contains(word, "/") }

// isSSH also finds the ssh of sshpass, gcloud compute and the like.
func isSSH(words []string, i int) bool {
	isOptionsValue := i > 0 && words[i-1] != "--" && strings.HasPrefix(words[i-1], "--")
	return filepath.Base(words[i]) == "ssh" && namesProgram(words[i]) && !isOptionsValue
}

// remoteCommand returns the line that ssh, given these arguments, hands to the remote shell.
func remoteCommand(args []string) string {
	hasHost := false
	for i := 0; i < len(args); i++ {
		switch {
		case sshOptionWithValue().MatchString(args[i]):
			i++
		case strings.HasPrefix(args[i], "-"):
		case hasHost:
			return strings.Join(args[i:], " ")
		default:
			hasHost = true
		}
	}
	return ""
}

func startsContainerCommand(words []string) bool {
	start := programIndex(words)
	if start == len(words) || !containerTools().MatchString(filepath.Base(words[start])) {
		return false
	}
	return slices.Contains(words[start:], "exec") || slices.Contains(words[start:], "run")
}

// readerOfInput names the program that may read the command's input as code, or returns "".
func readerOfInput(words []string) string {
	for _, word := range words[:min(programIndex(words)+1, len(words))] {
		if name := filepath.Base(word); codeReaders().MatchString(name) {
			return name
		}
	}
	return ""
}

// readerOfArgument names the program or the option that may read the argument at index i as code, or returns "".
func readerOfArgument(words []string, i int) string {
	start := programIndex(words)
	if i <= start {
		return ""
	}
	if reader := readerOfInput(words); reader != "" {
		return reader
	}
	for before := start; before < i; before++ {
		if isSSH(words, before) {
			return "ssh"
		}
	}
	ownOption, _, _ := strings.Cut(words[i], "=")
	for _, option := range []string{ownOption, words[i-1]} {
		if codeOption().MatchString(option) {
			return option
		}
	}
	program := filepath.Base(words[start])
	switch {
	case startsContainerCommand(words[:i]),
		program == "git" && words[i-1] == "-c",
		program == "find" && slices.ContainsFunc(words[:i], isFindAction),
		(program == "jq" || program == "yq") && (i < 2 || words[i-2] != "--arg"):
		return program
	}
	return ""
}

func isFindAction(word string) bool { return word == "-exec" || word == "-execdir" }

// readerOf names what may read an argument, or the input at [StdinIndex], as code, or returns "".
func (t templates) readerOf(index int) string {
	if index == StdinIndex {
		return readerOfInput(t.markedWords())
	}
	return readerOfArgument(t.markedWords(), index)
}

// at returns an argument, or the input at [StdinIndex].
func (t templates) at(index int) template {
	if index == StdinIndex {
		return t.stdin
	}
	return t.args[index]
}

// withValues returns the index of each argument that has a placeholder, and [StdinIndex] if the input has one.
func (t templates) withValues() []int {
	var indexes []int
	for index := StdinIndex; index < len(t.args); index++ {
		if !t.at(index).isFixed() {
			indexes = append(indexes, index)
		}
	}
	return indexes
}

// requireNoFreeTextInCode refuses a parameter that may hold any text where a program may read it as code.
func (t templates) requireNoFreeTextInCode(params []policy.Param) error {
	for _, index := range t.withValues() {
		reader := t.readerOf(index)
		for _, param := range params {
			isFreeText := param.Pattern == "" && len(param.OneOf) == 0
			isHere := slices.Contains(t.at(index), piece{source: fromParams, name: param.Name})
			if reader != "" && isFreeText && isHere {
				return &TemplateError{
					Arg: index, Message: reader + " may read the parameter " + param.Name + " as code",
					Hint: "give it one_of or a pattern, and it can be one plain word here; " +
						"send free text through stdin to a script of your own",
				}
			}
		}
	}
	return nil
}

// requirePlainWordsInCode refuses a value that is more than one plain word where a program may read it as code.
// That holds whatever a parameter's pattern admits.
func (t templates) requirePlainWordsInCode(given values) error {
	for _, index := range t.withValues() {
		reader := t.readerOf(index)
		for _, p := range t.at(index) {
			if reader != "" && p.isPlaceholder() && !plainWord().MatchString(given.textOf(p)) {
				const reason = "%s must be one word of ASCII letters, digits and _ . / : + - that starts with a " +
					"letter or a digit, since %s may read it as code"
				return Refusef(reason, p, reader)
			}
		}
	}
	return nil
}
