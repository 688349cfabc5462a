package rule

import (
	"maps"
	"slices"
	"strings"

	"fleet/internal/rule/lazyregexp"
)

// reader describes the uses of a program that Claude Code lets any role make.
type reader struct {
	// options are those that were measured to be harmless, or "*" for any. One that ends
	// in = takes a value, and one that ends in # a number.
	options string
	// refused are options that were measured to need a rule.
	refused string
	// operands matches the other arguments, each followed by a space, if not all will do.
	operands lazyregexp.Regexp
	// strict is set if other operands are known to need a rule.
	strict bool
	// globs is set if an argument may be a pattern of files.
	globs bool
}

const (
	gitDiffOptions = "--stat --numstat --shortstat --name-only --name-status --color --no-color -p -s --diff-filter= --no-ext-diff "
	gitLogOptions  = "--oneline --format= --pretty= --date= --abbrev-commit --first-parent --decorate "
	gitRefOptions  = "--all --branches --tags --remotes -n# --max-count# --skip# --since= --after= --until= --before= --author= --committer= --grep= --graph "
	grepOptions    = "-r -R -n -i -l -L -c -v -w -x -o -q -s -h -H -E -F -P -G -a -I -z -Z -b -e= -m# -A# -B# -C# --include= --exclude= --exclude-dir= " +
		"--line-buffered --recursive --ignore-case --line-number --count --files-with-matches --only-matching --max-count# --null " +
		"--extended-regexp --fixed-strings --invert-match --no-filename"
)

var noOperands = lazyregexp.New(`^$`)

// readers is the table of what needs no rule. A test puts each of its options to the real builds.
var readers = map[string]reader{
	"cat": {options: "*", globs: true}, "head": {options: "*", globs: true}, "tail": {options: "*", globs: true},
	"ls": {options: "*", globs: true}, "wc": {options: "*", globs: true}, "echo": {options: "*", globs: true},

	"basename": {options: "*"}, "cal": {options: "*"}, "cmp": {options: "*"}, "column": {options: "*"}, "comm": {options: "*"},
	"cut": {options: "*"}, "df": {options: "*"}, "diff": {options: "*"}, "dirname": {options: "*"}, "du": {options: "*"},
	"expand": {options: "*"}, "expr": {options: "*"}, "false": {options: "*"}, "find": {options: "*"}, "fmt": {options: "*"},
	"fold": {options: "*"}, "free": {options: "*"}, "groups": {options: "*"}, "hexdump": {options: "*"}, "id": {options: "*"},
	"locale": {options: "*"}, "nl": {options: "*"}, "nproc": {options: "*"}, "numfmt": {options: "*"}, "od": {options: "*"},
	"paste": {options: "*"}, "pr": {options: "*"}, "readlink": {options: "*"}, "realpath": {options: "*"}, "rev": {options: "*"},
	"seq": {options: "*"}, "sleep": {options: "*"}, "stat": {options: "*"}, "strings": {options: "*"}, "tac": {options: "*"},
	"tr": {options: "*"}, "true": {options: "*"}, "tsort": {options: "*"}, "type": {options: "*"}, "uname": {options: "*"},
	"unexpand": {options: "*"}, "uptime": {options: "*"}, "which": {options: "*"},

	"arch": {operands: noOperands}, "pwd": {operands: noOperands}, "whoami": {operands: noOperands}, "hostname": {options: "-f -s", operands: noOperands},
	"cd":     {operands: lazyregexp.New(`^\S+ $`)},
	"date":   {options: "-u -d= -I -R", refused: "-s", operands: lazyregexp.New(`^(\+.* )?$`)},
	"printf": {operands: lazyregexp.New(`^([^%\\-]|%s|\\n)([^%\\]|%s|\\n)*$`)},
	"ps":     {options: "-e -f -A -p= -u=", operands: lazyregexp.New(`^(aux )?$`)},
	"test":   {options: "-d -e -f -n -r -s -w -x -z", operands: lazyregexp.New(`^\S+ $`)},
	"uniq":   {options: "-c -d -u -i", operands: noOperands, strict: true},

	"base64": {options: "-d --decode"}, "file": {options: "-b -i --mime-type -L"}, "pgrep": {options: "-f -l -a -x"},
	"md5sum": {}, "sha1sum": {}, "sha256sum": {},
	"fd":   {options: "-t= -e= -H -I -d#", refused: "-x"},
	"lsof": {options: "-n -P -t -p="},
	"tree": {options: "-L# -a -d -I= -f --dirsfirst", refused: "-o"},
	"sort": {options: "-n -r -u -h -V -f -b -g -s -z -c -k= -t= --unique --reverse", refused: "-o --output"},
	"grep": {options: grepOptions, globs: true}, "egrep": {options: grepOptions}, "fgrep": {options: grepOptions},
	"rg": {
		options: "-n -i -l -c -v -w -o -q -F -S -H -u -e= -g= -t= -T= -m# -A# -B# -C# --glob= --type= --hidden --no-ignore --files-with-matches --count --json " +
			"--no-heading --line-number --max-count# --color= --max-depth#",
		refused: "-s -U -P -N -z -r --files --multiline --pre --sort",
	},
	"jq":  {options: "-r -c -s -e -n -j -S -R -C -M --raw-output --compact-output --slurp --tab", operands: lazyregexp.New(`(?s)^.+$`)},
	"sed": {options: "-n -E", refused: "-i --in-place"},

	"git status": {options: "-s --short -b --branch --porcelain --long -v --untracked-files= --ignored --no-renames", refused: "-z"},
	"git diff": {
		options: gitDiffOptions + "--cached --staged --no-index --summary --word-diff --color-words --ignore-all-space -M -C --no-renames --check --quiet --exit-code " +
			"--binary --full-index -S= -G= -R --dirstat --minimal --patience --histogram --find-renames",
		refused: "-w -b -U3 --output --ext-diff",
	},
	"git log": {
		options: gitDiffOptions + gitLogOptions + gitRefOptions + "-NUMBER --no-decorate --reverse --merges --no-merges --follow --left-right --ancestry-path " +
			"--topo-order --date-order --source --full-history --cherry-pick --no-walk --walk-reflogs --patch --no-patch -S= -G=",
		refused: "-i -L -g --not --output --ext-diff",
	},
	"git show":  {options: gitDiffOptions + gitLogOptions + "--patch --no-patch --raw --word-diff --color-words --quiet -m", refused: "--output --ext-diff"},
	"git blame": {options: "-L= -w -M -C --porcelain --line-porcelain -e -s -l --date= --show-email"},
	"git grep":  {options: "-n -i -l -c -w -E -F -P -e= -v -A# -B# -C# --cached --untracked -h -o -q"},
	"git branch": {
		options: "-a --all -r --remotes -v -vv --verbose -l --list --show-current --contains= --no-contains= --merged --no-merged --sort= --no-color --points-at=",
		refused: "-c -d -D -f -m -M -u --delete --format --set-upstream-to --unset-upstream", operands: noOperands, strict: true,
	},
	"git tag":    {options: "-l --list --contains= --sort= --points-at= --merged=", refused: "-a -d -f -m", operands: noOperands, strict: true},
	"git remote": {options: "-v --verbose", operands: noOperands, strict: true},
	"git reflog": {options: "--oneline -n# -NUMBER --all --date=", operands: lazyregexp.New(`^(show (\S+ )?)?$`)},

	"git cat-file":      {options: "-t -p -s -e --batch-check"},
	"git config --get":  {},
	"git describe":      {options: "--tags --always --abbrev# --long --dirty --exact-match --contains --match="},
	"git for-each-ref":  {options: "--sort= --count# --contains= --merged=", refused: "--format"},
	"git ls-files":      {options: "-c --cached -o --others -m --modified -d --deleted -s --stage -u --unmerged -z -i --ignored --exclude-standard --error-unmatch --full-name"},
	"git ls-remote":     {options: "--heads --tags", operands: noOperands, strict: true},
	"git merge-base":    {options: "--is-ancestor --fork-point --all --octopus"},
	"git rev-list":      {options: "--count --all --max-count# -n# --reverse --first-parent --no-merges --since= --oneline --max-parents#", refused: "--left-right --objects"},
	"git rev-parse":     {options: "--verify --abbrev-ref --show-toplevel --git-dir --git-common-dir --is-inside-work-tree --show-prefix --symbolic-full-name --absolute-git-dir --short="},
	"git shortlog":      {options: "-s -n -e --all --no-merges --since="},
	"git stash list":    {options: "--oneline -NUMBER --date="},
	"git stash show":    {options: "-p --stat --name-only"},
	"git worktree list": {options: "--porcelain -v"},

	"docker images": {operands: noOperands}, "docker inspect": {}, "docker logs": {}, "docker ps": {operands: noOperands},

	"claude --help": {operands: noOperands}, "claude -h": {operands: noOperands}, "ip addr": {operands: noOperands},
	"node --version": {operands: noOperands}, "node -v": {operands: noOperands},
	"python --version": {operands: noOperands}, "python3 --version": {operands: noOperands},
}

// partlyReaders have some uses that need no rule, which the model does not tell from the rest.
var partlyReaders = strings.Fields(`[ fdfind help history ifconfig man netstat pyright ss tput`)

// ReadOnlyExamples returns a command for each program and each option that the model takes
// to need no rule, and one for each option that it takes to need one.
func ReadOnlyExamples() (examples []string) {
	values := strings.NewReplacer("-NUMBER", "-5", "--format=", "--format=%h", "--pretty=", "--pretty=%h")
	for _, name := range slices.Sorted(maps.Keys(readers)) {
		operand := ""
		if fileUses[name].script || name == "git grep" {
			operand = " a"
		}
		for option := range strings.FieldsSeq(values.Replace(". " + readers[name].options + " " + readers[name].refused)) {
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

// onlyReads reports whether Claude Code lets any role run a command, as far as its words go.
func onlyReads(c command) Answer {
	words := c.innermost(Allow)
	values := valuesOf(words)
	for n := min(len(words), 3); n > 0; n-- {
		name := strings.Join(values[:n], " ")
		if r, ok := readers[name]; ok {
			return r.accepts(name, words[n:])
		}
	}
	switch {
	case slices.Contains(partlyReaders, values[0]), words[0].computed:
		return Unknown
	case values[0] == "xargs" && (len(values) == 1 || slices.ContainsFunc(values, func(v string) bool { return slices.Contains(xargsReaders, v) })):
		return Unknown
	}
	return No
}

var xargsReaders = []string{"echo", "egrep", "fgrep", "grep", "head", "printf", "tail", "wc"}

// expansionLike matches quoted text that a build is wary of all the same.
var expansionLike = lazyregexp.New("[$`\n]|\\{.*(,|\\.\\.)")

func (r reader) accepts(name string, args []word) Answer {
	answer := Yes
	for _, arg := range args {
		switch {
		case arg.computed && strings.Contains(arg.value, "$?"), name == "grep" && !arg.computed && strings.ContainsAny(arg.value, "$`\n"):
			return No
		case arg.computed, arg.glob && !r.globs, name != "echo" && name != "jq" && expansionLike().MatchString(arg.value):
			answer = Unknown
		}
	}
	if r.options == "*" {
		return answer.and(answerOf(!slices.ContainsFunc(args, func(w word) bool { return strings.Contains(w.value, "-files0-from") })).or(Unknown))
	}
	operands, options := r.split(name, valuesOf(args))
	return answer.and(options).and(r.acceptsOperands(name, operands, valuesOf(args), options))
}

var (
	printedLines = lazyregexp.New(`^(\d+(,\d+)?p;?)+$`)
	// substitution lists the characters that were measured to be harmless on either side of one.
	substitution = lazyregexp.New(`^s(/[\w \t"%&()*+,.:<=>?@\[\]^|$-]*){2}/g?$`)
	// resemblesSedCommand matches text that a build may take for sed's y, w or e command.
	resemblesSedCommand = lazyregexp.New(`y.*[wWeE]|[wWeE].*y|\s[wWeE]`)
	readsEnv            = lazyregexp.New(`\benv\b|\$ENV|\$__`)
)

func (r reader) acceptsOperands(name string, operands, args []string, options Answer) Answer {
	text := strings.Join(append(operands, ""), " ")
	switch {
	case name == "sed" && len(operands) > 0:
		prints := slices.Contains(args, "-n") && printedLines().MatchString(operands[0])
		substitutes := len(operands) == 1 && !slices.Contains(args, "-n") && isPlainSubstitution(operands[0])
		return answerOf(prints || substitutes).or(Unknown)
	case name == "sed", name == "jq" && readsEnv().MatchString(text):
		return Unknown
	case r.operands == nil || r.operands().MatchString(text):
		return Yes
	case slices.Contains(args, "--list"), slices.Contains(args, "-l"):
		return answerOf(strings.HasPrefix(name, "git ")).or(Unknown)
	}
	return answerOf(!r.strict || options != Yes || len(args) > len(operands) && name != "uniq").and(Unknown)
}

// isPlainSubstitution reports whether a sed script is one s command, in a form that needs no rule.
func isPlainSubstitution(script string) bool {
	return substitution().MatchString(script) && !resemblesSedCommand().MatchString(script)
}

// split returns the operands among args, and whether the options are all harmless.
func (r reader) split(name string, args []string) (operands []string, harmless Answer) {
	options := strings.Fields(r.options)
	harmless = Yes
	for i := 0; i < len(args); i++ {
		arg := args[i]
		option, value, attached := strings.Cut(arg, "=")
		switch {
		case arg == "--":
			return append(operands, args[i+1:]...), harmless
		case !strings.HasPrefix(arg, "-") || arg == "-":
			operands = append(operands, arg)
		case slices.Contains(strings.Fields(r.refused), option):
			return operands, harmless.and(answerOf(harmless != Yes)).and(Unknown)
		case slices.Contains(options, arg), isBundle(name, arg, options):
		case slices.Contains(options, option+"=") || slices.Contains(options, option+"#"):
			if !attached && i+1 < len(args) && name != "git rev-parse" && name != "git status" {
				i++
				value = args[i]
			}
			harmless = harmless.and(answerOf(isPlainValue(option, value, slices.Contains(options, option+"#"))).or(Unknown))
		default:
			harmless = Unknown
		}
	}
	return operands, harmless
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
	return name != "jq" && name != "uniq" && name != "sed" && name != "test" &&
		!strings.ContainsFunc(arg[1:], func(letter rune) bool { return !slices.Contains(options, "-"+string(letter)) })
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
