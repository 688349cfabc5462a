package shell

import (
	"path"
	"slices"
	"strings"
	"sync"

	"fleet/internal/rule/lazyregexp"
)

// View says for which rules a command is read. A deny looks past more wrappers and variables than an allow does.
type View uint8

// The views.
const (
	ForAllows View = iota
	ForDenies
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
var wrappers = sync.OnceValue(func() map[string]wrapper {
	return map[string]wrapper{
		"builtin": {arguments: noArguments, forAllows: true},
		"command": {arguments: noArguments, forAllows: true},
		"nice":    {arguments: lazyregexp.New(`^(-n -?\d+ |-\d+ )?`), forAllows: true},
		"noglob":  {arguments: noArguments, forAllows: true},
		"nohup":   {arguments: noArguments, forAllows: true},
		"stdbuf":  {arguments: lazyregexp.New(`^(-[ioe][LN0-9]+ )+`), forAllows: true},
		"time":    {arguments: noArguments, forAllows: true},
		"timeout": {
			arguments: lazyregexp.New(`^(--foreground |--preserve-status |-[ks] \w+ |--(kill-after|signal)=\w+ )*` +
				`\d+(\.\d+)?[smhd]? `),
			forAllows: true,
		},

		"doas":   {arguments: noArguments},
		"env":    {arguments: lazyregexp.New(`^(-i |\w+=\S* )*`)},
		"exec":   {arguments: noArguments},
		"setsid": {arguments: noArguments},
		"strace": {arguments: noArguments},
		"sudo":   {arguments: lazyregexp.New(`^(-u \w+ )?`)},
		"watch":  {arguments: noArguments},
		"xargs":  {arguments: noArguments},
	}
})

// otherWrappers also run the command among their arguments. How far each build looks past them is not known.
var otherWrappers = []string{
	"busybox", "caffeinate", "chroot", "chrt", "coproc", "flock", "ionice", "ltrace", "nocorrect", "nsenter",
	"parallel", "pkexec", "prlimit", "runuser", "script", "setpriv", "su", "systemd-run", "taskset", "unbuffer",
	"unshare",
}

// IsWrapper reports whether a program, in any folder, runs the command among its arguments.
func IsWrapper(program string) bool {
	_, known := wrappers()[path.Base(program)]
	return known || slices.Contains(otherWrappers, path.Base(program))
}

// harmlessAssignments are the variables that may be set before a command without its allow naming them.
var harmlessAssignments = []string{
	"ANTHROPIC_API_KEY", "BLOCKSIZE", "BLOCK_SIZE", "CGO_ENABLED", "CHARSET", "CI", "CLICOLOR", "CLICOLOR_FORCE",
	"COLORTERM", "COLUMNS", "DEBIAN_FRONTEND", "FORCE_COLOR", "GCC_COLORS", "GIT_TERMINAL_PROMPT", "GO111MODULE",
	"GOARCH", "GOEXPERIMENT", "GOOS", "GREP_COLOR", "GREP_COLORS", "LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE",
	"LC_TIME", "LINES", "LSCOLORS", "LS_COLORS", "NODE_ENV", "NO_COLOR", "PYTEST_DEBUG",
	"PYTEST_DISABLE_PLUGIN_AUTOLOAD", "PYTHONDONTWRITEBYTECODE", "PYTHONUNBUFFERED", "RUST_BACKTRACE", "RUST_LOG",
	"TERM", "TIME_STYLE", "TZ",
}

var plainValue = lazyregexp.New(`^[\w./:-]+$`)

// IsAssignment reports whether a text starts by setting a variable.
func IsAssignment(text string) bool {
	const nameCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
	name, _, found := strings.Cut(text, "=")
	return found && name != "" && strings.Trim(name, nameCharacters) == ""
}

func isHarmlessAssignment(text string) bool {
	name, value, _ := strings.Cut(text, "=")
	return slices.Contains(harmlessAssignments, name) && plainValue().MatchString(value)
}

// unwrap returns words without the first variable or wrapper that the view looks past.
func unwrap(view View, words []Word) (inner []Word, ok bool) {
	if len(words) < 2 {
		return nil, false
	}
	if IsAssignment(words[0].Source) {
		return words[1:], view == ForDenies || isHarmlessAssignment(words[0].Source)
	}
	w, known := wrappers()[words[0].Source]
	if !known || (view == ForAllows && !w.forAllows) {
		return nil, false
	}
	own := w.arguments().FindStringIndex(JoinSources(words[1:]) + " ")
	if own == nil {
		return nil, false
	}
	inner = words[1:]
	for left := own[1]; left > 0; inner = inner[1:] {
		left -= len(inner[0].Source) + 1
	}
	return inner, len(inner) > 0 && !strings.HasPrefix(inner[0].Value, "-")
}

// MaxWrappers bounds the work on a line that is nothing but wrappers.
const MaxWrappers = 16

// Layers returns c's words, and what is left of them behind each variable and wrapper.
func (c Command) Layers(view View) [][]Word {
	layers := [][]Word{c.Words}
	for len(layers) < MaxWrappers {
		inner, ok := unwrap(view, layers[len(layers)-1])
		if !ok {
			break
		}
		layers = append(layers, inner)
	}
	return layers
}

// Innermost returns the words that are left behind all that the view looks past.
func (c Command) Innermost(view View) []Word {
	words := c.Words
	for range MaxWrappers - 1 {
		inner, ok := unwrap(view, words)
		if !ok {
			break
		}
		words = inner
	}
	return words
}

// Invocation returns the program that c runs and its arguments. It looks past every variable, and past the
// wrappers that an allow looks past.
func (c Command) Invocation() []Word {
	return Command{Words: c.Words[c.assignments:]}.Innermost(ForAllows)
}

// TextFrom returns c as it is written, from the first of some of its last words.
func (c Command) TextFrom(words []Word) string {
	if len(words) == len(c.Words) {
		return c.Text
	}
	return JoinSources(words)
}

// JoinSources returns the words as they are written, with one space between them.
func JoinSources(words []Word) string {
	sources := make([]string, len(words))
	for i, w := range words {
		sources[i] = w.Source
	}
	return strings.Join(sources, " ")
}
