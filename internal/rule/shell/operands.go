package shell

import (
	"slices"
	"strings"
	"sync"

	"fleet/internal/rule/lazyregexp"
)

// fileUse describes a program whose operands Claude Code checks as paths.
type fileUse struct {
	access Access
	// valued are the options that take the next word as their value.
	valued string
	// script is set if the first operand is a pattern or a program.
	script bool
	// searchesHere is set if the program works on the current folder when it has no operand.
	searchesHere bool
}

const (
	grepValued = "-A -B -C -D -d -m --after-context --before-context --context " +
		"--exclude --exclude-dir --include --max-count"
	ripgrepValued = grepValued + " -T -g -t --color --glob --max-depth --type --type-not"
)

// A build skips only the first of the two values of --arg, and so takes jq's program for a path.
const jqValued = "--arg --argjson --indent"

var fileUses = sync.OnceValue(func() map[string]fileUse {
	return map[string]fileUse{
		"awk":   {access: Reads, valued: "-F -v", script: true},
		"cut":   {access: Reads, valued: "-b -c -d -f --bytes --characters --delimiter --fields"},
		"find":  {access: Reads, searchesHere: true},
		"grep":  {access: Reads, valued: grepValued, script: true},
		"egrep": {access: Reads, valued: grepValued, script: true},
		"fgrep": {access: Reads, valued: grepValued, script: true},
		"jq":    {access: Reads, valued: jqValued, script: true},
		"ls":    {access: Reads, searchesHere: true},
		"rg":    {access: Reads, valued: ripgrepValued, script: true, searchesHere: true},
		"sed":   {access: Reads, script: true},

		// A build takes the value of an option of these for a path too, such as the 20 of head -n 20.
		"diff": {access: Reads},
		"head": {access: Reads},
		"sort": {access: Reads},
		"stat": {access: Reads},
		"tail": {access: Reads},

		"column":   {access: Reads, valued: "-c -o -s"},
		"expand":   {access: Reads, valued: "-t"},
		"fmt":      {access: Reads, valued: "-w"},
		"fold":     {access: Reads, valued: "-w --width"},
		"paste":    {access: Reads, valued: "-d"},
		"pr":       {access: Reads, valued: "-l"},
		"tac":      {access: Reads, valued: "-s"},
		"unexpand": {access: Reads, valued: "-t"},

		"base64":    {access: Reads},
		"cat":       {access: Reads},
		"cmp":       {access: Reads},
		"comm":      {access: Reads},
		"file":      {access: Reads},
		"hexdump":   {access: Reads},
		"md5sum":    {access: Reads},
		"nl":        {access: Reads},
		"od":        {access: Reads},
		"rev":       {access: Reads},
		"sha1sum":   {access: Reads},
		"sha256sum": {access: Reads},
		"strings":   {access: Reads},
		"tsort":     {access: Reads},
		"uniq":      {access: Reads},
		"wc":        {access: Reads},

		"cp":    {access: Changes},
		"mkdir": {access: Changes, valued: "-m"},
		"mv":    {access: Changes},
		"rm":    {access: Changes},
		"rmdir": {access: Changes},
		"tee":   {access: Changes},
		"touch": {access: Changes},
	}
})

func usesFiles(program Word) bool { return fileUses()[program.Value].access != noAccess }

// operandsOf returns the words of a command that a build checks as paths.
func operandsOf(c Command) []File {
	if len(c.Words) == 0 {
		return nil
	}
	words := c.Invocation()
	program := words[0].Value
	args := words[1:]
	use, listed := fileUses()[program]
	switch {
	case program == "cd":
		return cdOperand(args)
	case program == "git":
		return gitOperands(args)
	case program == "find":
		args = findOperands(args)
	case program == "sed" && anyMatches(args, inPlace):
		use.access = Changes
	case !listed:
		return nil
	}
	operands, sure := use.operands(program, args)
	recursive := strings.HasSuffix(program, "grep") && anyMatches(args, recursiveOption)
	if len(operands) == 0 && (use.searchesHere || recursive) {
		operands = []Word{{Value: "."}}
	}
	files := filesOf(program, use.access, operands, sure)
	if program == "sed" && use.access == Reads && c.Safety() != ReadOnly {
		files = append(files, possibleWrites(program, operands)...)
	}
	return files
}

func anyMatches(args []Word, expression lazyregexp.Regexp) bool {
	return slices.ContainsFunc(args, func(w Word) bool { return expression().MatchString(w.Value) })
}

func filesOf(program string, access Access, operands []Word, sure bool) []File {
	files := make([]File, len(operands))
	for i, operand := range operands {
		files[i] = File{Program: program, Access: access, Word: operand, Unsure: !sure}
	}
	return files
}

// cdOperand returns the folder that cd goes to.
func cdOperand(args []Word) []File {
	if len(args) == 0 {
		args = []Word{{Value: "~"}}
	}
	sure := len(args) == 1 && !strings.HasPrefix(args[0].Value, "-")
	return filesOf("cd", Reads, args[:1], sure)
}

// possibleWrites is for a sed that a build may not know as read-only. It then checks its files as
// written, and refuses it after a cd even if it has none.
func possibleWrites(program string, operands []Word) []File {
	if len(operands) == 0 {
		operands = []Word{{Value: "."}}
	}
	return filesOf(program, Changes, operands, false)
}

var (
	inPlace         = lazyregexp.New(`^(-[a-zA-Z]*i|--in-place)`)
	recursiveOption = lazyregexp.New(`^(-[a-zA-Z]*[rR][a-zA-Z]*|--recursive)$`)
	// namesFile matches an option whose value may be a path.
	namesFile = lazyregexp.New(`^(-[a-zA-Z]*f|--[a-z0-9-]*(file|from|reference|directory|output)(=.*)?|` +
		`-[^=]*=?[/~].+|--.*=.*\.\./.*)$`)
)

// operands returns the arguments that are not options, and whether a build is sure to pick the same.
func (use fileUse) operands(program string, args []Word) (operands []Word, sure bool) {
	needsScript := use.script
	optionsEnded := false
	sure = true
	for i := 0; i < len(args); i++ {
		switch arg := args[i].Value; {
		case arg == "--" && !optionsEnded:
			optionsEnded = true
		case optionsEnded || !strings.HasPrefix(arg, "-"):
			operands = append(operands, args[i])
		case arg == "-":
			// A build may take the standard input for a file.
			operands = append(operands, args[i])
			sure = false
		case use.script && arg == "-e" && program != "jq":
			needsScript = false
			i++
		case slices.Contains(strings.Fields(use.valued), arg):
			i++
		case (use.script || strings.HasPrefix(arg, "--")) && namesFile().MatchString(arg):
			sure = false
			operands = append(operands, Word{Value: arg[strings.Index(arg, "=")+1:]})
		}
	}
	if !needsScript || !sure || len(operands) == 0 {
		return operands, sure
	}
	// The shell may expand an unquoted pattern into several words, which would then be files.
	if operands[0].Glob {
		return operands, false
	}
	return operands[1:], true
}

// findOperands returns the folders that find searches, and the files that it compares with.
func findOperands(args []Word) (operands []Word) {
	inExpression := false
	for i, arg := range args {
		switch {
		case slices.Contains([]string{"-H", "-L", "-P"}, arg.Value):
		case strings.HasPrefix(arg.Value, "-") || arg.Value == "(" || arg.Value == "!":
			inExpression = true
		case !inExpression || strings.HasSuffix(args[i-1].Value, "newer") || args[i-1].Value == "-samefile":
			operands = append(operands, arg)
		}
	}
	return operands
}

// gitOperands returns the operands of the two subcommands that can show any file.
func gitOperands(args []Word) []File {
	if len(args) == 0 || (args[0].Value != "diff" && args[0].Value != "grep") {
		return nil
	}
	use := fileUse{script: args[0].Value == "grep", valued: "-A -B -C -G -S"}
	operands, sure := use.operands("git", args[1:])
	return filesOf("git", Reads, operands, sure)
}
