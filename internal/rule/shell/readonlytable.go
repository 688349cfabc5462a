package shell

import (
	"strings"
	"sync"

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
	gitDiffOptions = "--stat --numstat --shortstat --name-only --name-status --color --no-color -p -s " +
		"--diff-filter= --no-ext-diff "
	gitLogOptions = "--oneline --format= --pretty= --date= --abbrev-commit --first-parent --decorate "
	gitRefOptions = "--all --branches --tags --remotes -n# --max-count# --skip# --since= --after= " +
		"--until= --before= --author= --committer= --grep= --graph "
	grepOptions = "-r -R -n -i -l -L -c -v -w -x -o -q -s -h -H -E -F -P -G -a -I -z -Z -b -e= -m# -A# " +
		"-B# -C# --include= --exclude= --exclude-dir= " +
		"--line-buffered --recursive --ignore-case --line-number --count --files-with-matches" +
		" --only-matching --max-count# --null " +
		"--extended-regexp --fixed-strings --invert-match --no-filename"
)

var noOperands = lazyregexp.New(`^$`)

// readers is the table of what needs no rule. A test puts each of its options to the real builds.
// Like the other tables, it is made on first use, because the hook links this package and seldom needs it.
var readers = sync.OnceValue(func() map[string]reader {
	return map[string]reader{
		"cat":  {options: "*", globs: true},
		"head": {options: "*", globs: true},
		"tail": {options: "*", globs: true},
		"ls":   {options: "*", globs: true},
		"wc":   {options: "*", globs: true},
		"echo": {options: "*", globs: true},

		"basename": {options: "*"},
		"cal":      {options: "*"},
		"cmp":      {options: "*"},
		"column":   {options: "*"},
		"comm":     {options: "*"},
		"cut":      {options: "*"},
		"df":       {options: "*"},
		"diff":     {options: "*"},
		"dirname":  {options: "*"},
		"du":       {options: "*"},
		"expand":   {options: "*"},
		"expr":     {options: "*"},
		"false":    {options: "*"},
		"find":     {options: "*"},
		"fmt":      {options: "*"},
		"fold":     {options: "*"},
		"free":     {options: "*"},
		"groups":   {options: "*"},
		"hexdump":  {options: "*"},
		"id":       {options: "*"},
		"locale":   {options: "*"},
		"nl":       {options: "*"},
		"nproc":    {options: "*"},
		"numfmt":   {options: "*"},
		"od":       {options: "*"},
		"paste":    {options: "*"},
		"pr":       {options: "*"},
		"readlink": {options: "*"},
		"realpath": {options: "*"},
		"rev":      {options: "*"},
		"seq":      {options: "*"},
		"sleep":    {options: "*"},
		"stat":     {options: "*"},
		"strings":  {options: "*"},
		"tac":      {options: "*"},
		"tr":       {options: "*"},
		"true":     {options: "*"},
		"tsort":    {options: "*"},
		"type":     {options: "*"},
		"uname":    {options: "*"},
		"unexpand": {options: "*"},
		"uptime":   {options: "*"},
		"which":    {options: "*"},

		"arch":     {operands: noOperands},
		"pwd":      {operands: noOperands},
		"whoami":   {operands: noOperands},
		"hostname": {options: "-f -s", operands: noOperands},
		"cd":       {operands: lazyregexp.New(`^\S+ $`)},
		"date":     {options: "-u -d= -I -R", refused: "-s", operands: lazyregexp.New(`^(\+.* )?$`)},
		"printf":   {operands: lazyregexp.New(`^([^%\\-]|%s|\\n)([^%\\]|%s|\\n)*$`)},
		"ps":       {options: "-e -f -A -p= -u=", operands: lazyregexp.New(`^(aux )?$`)},
		"test":     {options: "-d -e -f -n -r -s -w -x -z", operands: lazyregexp.New(`^\S+ $`)},
		"uniq":     {options: "-c -d -u -i", operands: noOperands, strict: true},

		"base64":    {options: "-d --decode"},
		"file":      {options: "-b -i --mime-type -L"},
		"pgrep":     {options: "-f -l -a -x"},
		"md5sum":    {},
		"sha1sum":   {},
		"sha256sum": {},
		"fd":        {options: "-t= -e= -H -I -d#", refused: "-x"},
		"lsof":      {options: "-n -P -t -p="},
		"tree":      {options: "-L# -a -d -I= -f --dirsfirst", refused: "-o"},
		"sort":      {options: "-n -r -u -h -V -f -b -g -s -z -c -k= -t= --unique --reverse", refused: "-o --output"},
		"grep":      {options: grepOptions, globs: true},
		"egrep":     {options: grepOptions},
		"fgrep":     {options: grepOptions},
		"rg": {
			options: "-n -i -l -c -v -w -o -q -F -S -H -u -e= -g= -t= -T= -m# -A# -B# -C# --glob= --type= " +
				"--hidden --no-ignore --files-with-matches --count --json " +
				"--no-heading --line-number --max-count# --color= --max-depth#",
			refused: "-s -U -P -N -z -r --files --multiline --pre --sort",
		},
		"jq": {
			options:  "-r -c -s -e -n -j -S -R -C -M --raw-output --compact-output --slurp --tab",
			operands: lazyregexp.New(`(?s)^.+$`),
		},
		"sed": {options: "-n -E", refused: "-i --in-place"},

		"git status": {
			options: "-s --short -b --branch --porcelain --long -v --untracked-files= --ignored " +
				"--no-renames",
			refused: "-z",
		},
		"git diff": {
			options: gitDiffOptions +
				"--cached --staged --no-index --summary --word-diff --color-words --ignore-all-space " +
				"-M -C --no-renames --check --quiet --exit-code " +
				"--binary --full-index -S= -G= -R --dirstat --minimal --patience --histogram --find-renames",
			refused: "-w -b -U3 --output --ext-diff",
		},
		"git log": {
			options: gitDiffOptions + gitLogOptions + gitRefOptions +
				"-NUMBER --no-decorate --reverse --merges --no-merges --follow --left-right " +
				"--ancestry-path " +
				"--topo-order --date-order --source --full-history --cherry-pick --no-walk " +
				"--walk-reflogs --patch --no-patch -S= -G=",
			refused: "-i -L -g --not --output --ext-diff",
		},
		"git show": {
			options: gitDiffOptions + gitLogOptions +
				"--patch --no-patch --raw --word-diff --color-words --quiet -m",
			refused: "--output --ext-diff",
		},
		"git blame": {options: "-L= -w -M -C --porcelain --line-porcelain -e -s -l --date= --show-email"},
		"git grep":  {options: "-n -i -l -c -w -E -F -P -e= -v -A# -B# -C# --cached --untracked -h -o -q"},
		"git branch": {
			options: "-a --all -r --remotes -v -vv --verbose -l --list --show-current --contains= " +
				"--no-contains= --merged --no-merged --sort= --no-color --points-at=",
			refused:  "-c -d -D -f -m -M -u --delete --format --set-upstream-to --unset-upstream",
			operands: noOperands,
			strict:   true,
		},
		"git tag": {
			options:  "-l --list --contains= --sort= --points-at= --merged=",
			refused:  "-a -d -f -m",
			operands: noOperands,
			strict:   true,
		},
		"git remote": {options: "-v --verbose", operands: noOperands, strict: true},
		"git reflog": {
			options:  "--oneline -n# -NUMBER --all --date=",
			operands: lazyregexp.New(`^(show (\S+ )?)?$`),
		},

		"git cat-file":     {options: "-t -p -s -e --batch-check"},
		"git config --get": {},
		"git describe": {
			options: "--tags --always --abbrev# --long --dirty --exact-match --contains --match=",
		},
		"git for-each-ref": {options: "--sort= --count# --contains= --merged=", refused: "--format"},
		"git ls-files": {
			options: "-c --cached -o --others -m --modified -d --deleted -s --stage -u --unmerged -z -i " +
				"--ignored --exclude-standard --error-unmatch --full-name",
		},
		"git ls-remote":  {options: "--heads --tags", operands: noOperands, strict: true},
		"git merge-base": {options: "--is-ancestor --fork-point --all --octopus"},
		"git rev-list": {
			options: "--count --all --max-count# -n# --reverse --first-parent --no-merges --since= " +
				"--oneline --max-parents#",
			refused: "--left-right --objects",
		},
		"git rev-parse": {
			options: "--verify --abbrev-ref --show-toplevel --git-dir --git-common-dir " +
				"--is-inside-work-tree --show-prefix --symbolic-full-name --absolute-git-dir --short=",
		},
		"git shortlog":      {options: "-s -n -e --all --no-merges --since="},
		"git stash list":    {options: "--oneline -NUMBER --date="},
		"git stash show":    {options: "-p --stat --name-only"},
		"git worktree list": {options: "--porcelain -v"},

		"docker images":  {operands: noOperands},
		"docker inspect": {},
		"docker logs":    {},
		"docker ps":      {operands: noOperands},

		"claude --help":     {operands: noOperands},
		"claude -h":         {operands: noOperands},
		"ip addr":           {operands: noOperands},
		"node --version":    {operands: noOperands},
		"node -v":           {operands: noOperands},
		"python --version":  {operands: noOperands},
		"python3 --version": {operands: noOperands},
	}
})

// partlyReaders have some uses that need no rule, which the model does not tell from the rest.
var partlyReaders = strings.Fields(`[ fdfind help history ifconfig man netstat pyright ss tput`)
