package rule

import (
	"path"
	"slices"
	"strings"

	"fleet/internal/rule/lazyregexp"
)

// wrapper is a program that runs the command among its arguments, and that Claude Code looks past.
type wrapper struct {
	// arguments matches the wrapper's own arguments, each followed by a space.
	arguments lazyregexp.Regexp
	// forAllows is set if an allow of the inner command is enough. A deny of it always holds.
	forAllows bool
}

var noArguments = lazyregexp.New(`^`)

// wrappers is the one place to add a wrapper.
var wrappers = map[string]wrapper{
	"builtin": {noArguments, true},
	"command": {noArguments, true},
	"nice":    {lazyregexp.New(`^(-n -?\d+ |-\d+ )?`), true},
	"noglob":  {noArguments, true},
	"nohup":   {noArguments, true},
	"stdbuf":  {lazyregexp.New(`^(-[ioe][LN0-9]+ )+`), true},
	"time":    {noArguments, true},
	"timeout": {lazyregexp.New(`^(--foreground |--preserve-status |-[ks] \w+ |--(kill-after|signal)=\w+ )*\d+(\.\d+)?[smhd]? `), true},

	"doas":   {noArguments, false},
	"env":    {lazyregexp.New(`^(-i |\w+=\S* )*`), false},
	"exec":   {noArguments, false},
	"setsid": {noArguments, false},
	"strace": {noArguments, false},
	"sudo":   {lazyregexp.New(`^(-u \w+ )?`), false},
	"watch":  {noArguments, false},
	"xargs":  {noArguments, false},
}

// otherWrappers also run the command among their arguments. How far each build looks past them is not known.
var otherWrappers = []string{
	"busybox", "caffeinate", "chroot", "chrt", "coproc", "flock", "ionice", "ltrace", "nocorrect", "nsenter", "parallel", "pkexec",
	"prlimit", "runuser", "script", "setpriv", "su", "systemd-run", "taskset", "unbuffer", "unshare",
}

func isWrapper(program string) bool {
	_, known := wrappers[path.Base(program)]
	return known || slices.Contains(otherWrappers, path.Base(program))
}

// harmlessAssignments are the variables that may be set before a command without its allow naming them.
var harmlessAssignments = strings.Fields(`ANTHROPIC_API_KEY BLOCKSIZE BLOCK_SIZE CGO_ENABLED CHARSET CI CLICOLOR CLICOLOR_FORCE COLORTERM
	COLUMNS DEBIAN_FRONTEND FORCE_COLOR GCC_COLORS GIT_TERMINAL_PROMPT GO111MODULE GOARCH GOEXPERIMENT GOOS GREP_COLOR GREP_COLORS LANG LANGUAGE
	LC_ALL LC_CTYPE LC_TIME LINES LSCOLORS LS_COLORS NODE_ENV NO_COLOR PYTEST_DEBUG PYTEST_DISABLE_PLUGIN_AUTOLOAD PYTHONDONTWRITEBYTECODE
	PYTHONUNBUFFERED RUST_BACKTRACE RUST_LOG TERM TIME_STYLE TZ`)

var plainValue = lazyregexp.New(`^[\w./:-]+$`)

// cutAssignment splits a text that starts by setting a variable.
func cutAssignment(text string) (name, value string, ok bool) {
	name, value, ok = strings.Cut(text, "=")
	return name, value, ok && name != "" && !strings.ContainsFunc(name, func(c rune) bool { return !isAlphanumeric(c) && c != '_' })
}

// oddLocale reports whether an assignment sets a locale that only the older build looks past.
func oddLocale(assignment string) bool {
	name, value, _ := strings.Cut(assignment, "=")
	return (strings.HasPrefix(name, "LC_") || name == "LANG") && value != "C" && !strings.HasSuffix(value, ".UTF-8")
}

// unwrap returns words without the first variable or wrapper that a list's rules look past.
func unwrap(list List, words []word) (inner []word, ok bool) {
	if len(words) < 2 {
		return nil, false
	}
	if name, value, ok := cutAssignment(words[0].source); ok {
		return words[1:], list != Allow || slices.Contains(harmlessAssignments, name) && plainValue().MatchString(value)
	}
	w, known := wrappers[words[0].source]
	if !known || list == Allow && !w.forAllows {
		return nil, false
	}
	own := w.arguments().FindStringIndex(joinSources(words[1:]) + " ")
	if own == nil {
		return nil, false
	}
	inner = words[1:]
	for left := own[1]; left > 0; inner = inner[1:] {
		left -= len(inner[0].source) + 1
	}
	return inner, len(inner) > 0 && !strings.HasPrefix(inner[0].value, "-")
}

// mostWrappers bounds the work on a line that is nothing but wrappers.
const mostWrappers = 16

// layers returns c's words, and what is left of them behind each variable and wrapper.
func (c command) layers(list List) [][]word {
	layers := [][]word{c.words}
	for inner, ok := unwrap(list, c.words); ok && len(layers) < mostWrappers; inner, ok = unwrap(list, inner) {
		layers = append(layers, inner)
	}
	return layers
}

// innermost returns the words that are left behind all that a list's rules look past.
func (c command) innermost(list List) []word {
	layers := c.layers(list)
	return layers[len(layers)-1]
}

// run returns the program that c runs and its arguments, behind any variable and the wrappers that an allow looks past.
func (c command) run() []word {
	return command{words: c.words[c.variables:]}.innermost(Allow)
}

// textFrom returns c as it is written, from the first of some of its last words.
func (c command) textFrom(words []word) string {
	if len(words) == len(c.words) {
		return c.text
	}
	return joinSources(words)
}

func joinSources(words []word) string {
	sources := make([]string, len(words))
	for i, w := range words {
		sources[i] = w.source
	}
	return strings.Join(sources, " ")
}

// exactOnly holds the programs that no wildcard allows, each with the arguments for which that is so.
var exactOnly = map[string]lazyregexp.Regexp{
	".": noArguments, "alias": noArguments, "eval": noArguments, "exec": noArguments, "flock": noArguments, "ionice": noArguments,
	"setsid": noArguments, "source": noArguments, "trap": noArguments, "watch": noArguments,

	"awk":  lazyregexp.New(`system *\(|\| *"|(^| )-f `),
	"find": lazyregexp.New(`(^| )-(delete|exec|execdir|fls|fprint|fprint0|fprintf|ok|okdir)( |$)`),
	"jq":   lazyregexp.New(`system *\(|(^| )(-f|-L|--from-file|--rawfile|--slurpfile)( |$)`),
}

// unmodeledArguments holds the programs whose arguments a build inspects in ways that the model does not follow.
var unmodeledArguments = map[string]lazyregexp.Regexp{
	"awk":    lazyregexp.New(`\||getline|system|@|(^| )(-[a-zA-EG-Z]|--)`),
	"jq":     lazyregexp.New(`\b(import|include|input_filename|system)\b|(^| )(-[a-zA-Z]*[fL]|--(from|lib|raw|slurp)-?(file|rary))`),
	"printf": lazyregexp.New(`^-v`),
	"set":    lazyregexp.New(`(^| )[-+]\w*[^-+euxo ]\w*( |$)`),
	"test":   lazyregexp.New(`(^| )-[vRt] |\[|-(eq|ne|lt|le|gt|ge) `),
	"[":      lazyregexp.New(`(^| )-[vRt] |\[|-(eq|ne|lt|le|gt|ge) `),
	"xargs":  lazyregexp.New(`(^| )(eval|exec|source|watch)( |$)`),
}

// unmodeledPrograms change the shell's own state, or read code from their arguments.
var unmodeledPrograms = strings.Fields(`autoload bind compgen complete disown emulate enable fc gawk getopts hash jobs mapfile mawk nawk popd pushd read
	readarray shopt strace unalias unset wait zmodload`)

// shellWords mean something else, or nothing, behind a variable or a wrapper.
var shellWords = []string{":", "[", "[[", "cd", "declare", "export", "local", "time"}

func (c command) wrapsShellWord() bool {
	return slices.ContainsFunc(c.layers(Deny)[1:], func(inner []word) bool { return slices.Contains(shellWords, inner[0].value) })
}

func usesFiles(program word) bool { return fileUses[program.value].access != noAccess }

// checkProgram notes what a command's program keeps a wildcard from allowing.
func (s *script) checkProgram(c command) {
	words := c.run()
	program, arguments := words[0].value, strings.Join(valuesOf(words[1:]), " ")
	s.elaborate = s.elaborate || len(words) < len(c.words)
	if program == "read" {
		for _, name := range words[1:] {
			s.literal[name.value] = false
		}
	}
	switch _, wraps := wrappers[program]; {
	case words[0].computed || words[0].glob && program != "[" || program == "":
		s.doubt("the program's name is computed")
	case program == "find" && slices.ContainsFunc(words, func(w word) bool { return w.glob }):
		s.hide("a pattern could expand to one of find's actions")
	case exactOnly[program] != nil && exactOnly[program]().MatchString(arguments):
		s.hide(program + " could run another command, or change files")
	case unmodeledArguments[program] != nil && unmodeledArguments[program]().MatchString(arguments), slices.Contains(unmodeledPrograms, program),
		slices.Contains(otherWrappers, program), program != path.Base(program) && (exactOnly[path.Base(program)] != nil || isWrapper(program)):
		s.doubt("Claude Code inspects the arguments of " + program)
	case program == "xargs" && slices.ContainsFunc(words, usesFiles):
		s.doubt("a build cannot check the files that xargs hands to a program")
	case wraps && wrappers[program].forAllows && !strings.HasPrefix(arguments, "-v "):
		s.doubt(program + " has arguments that fleet does not know")
	case program == "env" || program == "sudo":
		if inner := c.innermost(Deny); isWrapper(inner[0].value) && len(inner) > 1 || exactOnly[inner[0].value] != nil || usesFiles(inner[0]) {
			s.doubt("Claude Code may check the command behind " + program)
		}
	}
}
