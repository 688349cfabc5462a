package rule

import (
	"path"
	"slices"
	"strings"

	"fleet/internal/rule/lazyregexp"
)

// access is what a command does to a file.
type access uint8

const (
	noAccess access = iota
	reads
	// changes is a write by a program such as rm. In a working directory the program's allow is enough.
	changes
	// redirectsTo is a write by the shell, which needs an Edit allow anywhere.
	redirectsTo
)

// fileUse describes a program whose operands Claude Code checks as paths.
type fileUse struct {
	access access
	// valued are the options that take the next word as their value.
	valued string
	// script is set if the first operand is a pattern or a program.
	script bool
	// searchesHere is set if the program works on the current folder when it has no operand.
	searchesHere bool
}

const grepValued = "-A -B -C -D -d -m --after-context --before-context --context --exclude --exclude-dir --include --max-count"

// A build skips only the first of the two values of --arg, and so takes jq's program for a path.
const jqValued = "--arg --argjson --indent"

var fileUses = map[string]fileUse{
	"awk":  {access: reads, valued: "-F -v", script: true},
	"cut":  {access: reads, valued: "-b -c -d -f --bytes --characters --delimiter --fields"},
	"find": {access: reads, searchesHere: true},
	"grep": {access: reads, valued: grepValued, script: true}, "egrep": {access: reads, valued: grepValued, script: true}, "fgrep": {access: reads, valued: grepValued, script: true},
	"jq":  {access: reads, valued: jqValued, script: true},
	"ls":  {access: reads, searchesHere: true},
	"rg":  {access: reads, valued: grepValued + " -T -g -t --color --glob --max-depth --type --type-not", script: true, searchesHere: true},
	"sed": {access: reads, script: true},

	// A build takes the value of an option of these for a path too, such as the 20 of head -n 20.
	"diff": {access: reads}, "head": {access: reads}, "sort": {access: reads}, "stat": {access: reads}, "tail": {access: reads},

	"column": {access: reads, valued: "-c -o -s"}, "expand": {access: reads, valued: "-t"}, "fmt": {access: reads, valued: "-w"},
	"fold": {access: reads, valued: "-w --width"}, "paste": {access: reads, valued: "-d"}, "pr": {access: reads, valued: "-l"},
	"tac": {access: reads, valued: "-s"}, "unexpand": {access: reads, valued: "-t"},

	"base64": {access: reads}, "cat": {access: reads}, "cmp": {access: reads}, "comm": {access: reads}, "file": {access: reads},
	"hexdump": {access: reads}, "md5sum": {access: reads}, "nl": {access: reads}, "od": {access: reads}, "rev": {access: reads},
	"sha1sum": {access: reads}, "sha256sum": {access: reads}, "strings": {access: reads}, "tsort": {access: reads},
	"uniq": {access: reads}, "wc": {access: reads},

	"cp": {access: changes}, "mkdir": {access: changes, valued: "-m"}, "mv": {access: changes}, "rm": {access: changes},
	"rmdir": {access: changes}, "tee": {access: changes}, "touch": {access: changes},
}

// usedFile is a path that a command line names.
type usedFile struct {
	program string
	access  access
	word    word
	// path is absolute. For a glob that is read it is the folder before the first wildcard.
	path string
	// cdMayFail is set if an earlier cd may not have gone where it seems to, so that the path may be beforeCd.
	cdMayFail bool
	// unsure is set if a build may not take the word for a path.
	unsure bool
	// dir is the folder that the command runs in.
	dir string
	// beforeCd is where a relative path leads from the folder before a cd, or "" if there was none. A build may check that too.
	beforeCd string
}

// usedFiles returns the paths that a line names, following its cd commands from dir.
func usedFiles(line *script, at Place, start string) (files []usedFile) {
	dir, sure, buildsDiffer := start, true, false
	for i, c := range line.commands {
		uses := operandsOf(c)
		for _, r := range c.redirects {
			uses = append(uses, usedFile{access: r.access, word: r.target})
		}
		for _, use := range uses {
			use = use.located(at, start, dir)
			if use.beforeCd != "" && !sure {
				use.cdMayFail, use.unsure = true, use.unsure || buildsDiffer
			}
			files = append(files, use)
		}
		if len(uses) > 0 && uses[0].program == "cd" && at.abs(dir, uses[0].name()) != dir {
			// The shell may look a bare name up in CDPATH.
			target := uses[0].name()
			plain := i == 0 && (path.IsAbs(target) || strings.HasPrefix(target, "./"))
			// Only one build minds a command that would also run if the cd failed.
			dir, sure, buildsDiffer = at.abs(dir, target), plain && !line.branches, plain && line.branches
		}
	}
	return files
}

// located returns use with its paths, in a line that has moved from start to dir.
func (use usedFile) located(at Place, start, dir string) usedFile {
	name := use.name()
	use.path, use.dir = at.abs(dir, name), dir
	if dir != start && !path.IsAbs(name) && !within("~", name) {
		use.beforeCd = at.abs(start, name)
	}
	return use
}

func (use usedFile) isRedirection() bool { return use.program == "" }

func (use usedFile) writesAfterCd() bool { return use.beforeCd != "" && use.access != reads }

// name returns the path that a build checks for a word.
func (use usedFile) name() string {
	name := use.word.value
	if rest, ok := strings.CutPrefix(name, "$HOME"); ok && use.word.computed {
		name = "~" + rest
	}
	if i := strings.IndexAny(name, "*?["); i >= 0 && use.access == reads {
		return path.Dir(name[:i] + "x")
	}
	return name
}

// operandsOf returns the words of a command that a build checks as paths.
func operandsOf(c command) (uses []usedFile) {
	if len(c.words) == 0 {
		return nil
	}
	words := c.run()
	program, args := words[0].value, words[1:]
	use, listed := fileUses[program]
	switch {
	case program == "cd" && len(args) == 0:
		return []usedFile{{program: program, access: reads, word: word{value: "~"}}}
	case program == "cd":
		return []usedFile{{program: program, access: reads, word: args[0], unsure: len(args) > 1 || strings.HasPrefix(args[0].value, "-")}}
	case program == "git":
		return gitOperands(args)
	case program == "find":
		args = findOperands(args)
	case program == "sed" && slices.ContainsFunc(args, func(w word) bool { return inPlace().MatchString(w.value) }):
		use.access = changes
	case !listed:
		return nil
	}
	operands, sure := use.operands(args)
	recursive := strings.HasSuffix(program, "grep") && slices.ContainsFunc(args, func(w word) bool { return recursiveOption().MatchString(w.value) })
	if len(operands) == 0 && (use.searchesHere || recursive) {
		operands = []word{{value: "."}}
	}
	for _, operand := range operands {
		uses = append(uses, usedFile{program: program, access: use.access, word: operand, unsure: !sure})
	}
	if program == "sed" && use.access == reads && onlyReads(c) != Yes {
		uses = append(uses, possibleWrites(program, operands)...)
	}
	return uses
}

// possibleWrites is for a sed that a build may not know as read-only. It then checks its files as
// written, and refuses it after a cd even if it has none.
func possibleWrites(program string, operands []word) (uses []usedFile) {
	if len(operands) == 0 {
		operands = []word{{value: "."}}
	}
	for _, operand := range operands {
		uses = append(uses, usedFile{program: program, access: changes, word: operand, unsure: true})
	}
	return uses
}

var (
	inPlace         = lazyregexp.New(`^(-[a-zA-Z]*i|--in-place)`)
	recursiveOption = lazyregexp.New(`^(-[a-zA-Z]*[rR][a-zA-Z]*|--recursive)$`)
	// namesFile matches an option whose value may be a path.
	namesFile = lazyregexp.New(`^(-[a-zA-Z]*f|--[a-z0-9-]*(file|from|reference|directory|output)(=.*)?|-[^=]*=?[/~].+|--.*=.*\.\./.*)$`)
)

// operands returns the arguments that are not options, and whether a build is sure to pick the same.
func (use fileUse) operands(args []word) (operands []word, sure bool) {
	needsScript, optionsEnded := use.script, false
	sure = true
	for i := 0; i < len(args); i++ {
		switch arg := args[i].value; {
		case arg == "--" && !optionsEnded:
			optionsEnded = true
		case optionsEnded || !strings.HasPrefix(arg, "-"):
			operands = append(operands, args[i])
		case arg == "-":
			// A build may take the standard input for a file.
			operands, sure = append(operands, args[i]), false
		case use.script && arg == "-e" && use.valued != jqValued:
			needsScript = false
			i++
		case slices.Contains(strings.Fields(use.valued), arg):
			i++
		case use.script && namesFile().MatchString(arg), strings.HasPrefix(arg, "--") && namesFile().MatchString(arg):
			sure = false
			operands = append(operands, word{value: arg[strings.Index(arg, "=")+1:]})
		}
	}
	if !needsScript || !sure || len(operands) == 0 {
		return operands, sure
	}
	// The shell may expand an unquoted pattern into several words, which would then be files.
	if operands[0].glob {
		return operands, false
	}
	return operands[1:], true
}

// findOperands returns the folders that find searches, and the files that it compares with.
func findOperands(args []word) (operands []word) {
	inExpression := false
	for i, arg := range args {
		switch {
		case slices.Contains([]string{"-H", "-L", "-P"}, arg.value):
		case strings.HasPrefix(arg.value, "-") || arg.value == "(" || arg.value == "!":
			inExpression = true
		case !inExpression || strings.HasSuffix(args[i-1].value, "newer") || args[i-1].value == "-samefile":
			operands = append(operands, arg)
		}
	}
	return operands
}

// gitOperands returns the operands of the two subcommands that can show any file.
func gitOperands(args []word) (uses []usedFile) {
	if len(args) == 0 || args[0].value != "diff" && args[0].value != "grep" {
		return nil
	}
	operands, sure := fileUse{script: args[0].value == "grep", valued: "-A -B -C -G -S"}.operands(args[1:])
	for _, operand := range operands {
		uses = append(uses, usedFile{program: "git", access: reads, word: operand, unsure: !sure})
	}
	return uses
}
