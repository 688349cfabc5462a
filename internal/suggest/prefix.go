package suggest

import (
	"path"
	"slices"
	"strings"

	"fleet/internal/rule"
)

// prefix is the start of a command that settles what the command does.
type prefix struct {
	// words are written as they were in the call.
	words []string
	// core is the program that does the work and its subcommand, without runners and options.
	core []string
}

func (p prefix) rule() rule.Rule { return rule.ForPrefix(p.words...) }

// after returns p for a command that stands behind other words.
func (p prefix) after(words []string) prefix {
	p.words = slices.Concat(words, p.words)
	return p
}

// maxRunners is how many runners are looked through, as in "uv run python -m pytest".
const maxRunners = 4

// prefixOf returns the start of a command after which any arguments are in order.
func prefixOf(words []string) (prefix, bool) {
	variables := len(words) - len(withoutVariables(words))
	p, ok := programPrefix(words[variables:], maxRunners)
	p = p.after(words[:variables])
	return p, ok && !slices.ContainsFunc(p.words, func(word string) bool { return !plainWord().MatchString(word) })
}

func withoutVariables(words []string) []string {
	for len(words) > 0 && assignment().MatchString(words[0]) {
		words = words[1:]
	}
	return words
}

// lookUp finds a program by any path to it, and with any version, as in .venv/bin/python3.12.
func lookUp(word string) (program, bool) {
	dir, name := path.Split(word)
	// A script of the project's may be called anything.
	if dir != "" && !strings.HasSuffix(dir, "bin/") && !strings.HasSuffix(name, "w") {
		return program{}, false
	}
	if p, known := programs()[name]; known {
		return p, true
	}
	p, known := programs()[strings.TrimRight(name, "0123456789.-")]
	return p, known
}

func programPrefix(words []string, runners int) (prefix, bool) {
	if len(words) == 0 || runners == 0 {
		return prefix{}, false
	}
	p, known := lookUp(words[0])
	if !known {
		return prefix{}, false
	}
	for start := range strings.SplitSeq(p.open, ", ") {
		if end, core, ok := p.match(start, words); ok {
			return prefix{words: words[:end], core: core}, true
		}
	}
	if end, ok := p.innerCommand(words); ok {
		inner, ok := programPrefix(words[end:], runners-1)
		return inner.after(words[:end]), ok
	}
	return prefix{}, false
}

// innerCommand returns where the command starts that a runner such as "uv run" is given.
func (p program) innerCommand(words []string) (int, bool) {
	for start := range strings.SplitSeq(p.runs, ", ") {
		end, _, ok := p.match(start, words)
		if end = p.pastOptions(words, end); !ok || end == len(words) || isOption(words[end]) {
			continue
		}
		// After "pnpm" or "yarn", a word that fleet does not know may be one of their own subcommands.
		inner, _ := lookUp(words[end])
		return end, inner != program{} || start != "ANY" || p.open == ""
	}
	return 0, false
}

// unwrapRunners returns the command that does the work, as "alembic history" does in "uv run alembic history".
func unwrapRunners(words []string) []string {
	for range maxRunners {
		p, _ := lookUp(words[0])
		end, ok := p.innerCommand(words)
		if !ok {
			break
		}
		words = words[end:]
	}
	return words
}

// match reports whether a command has one of the table's starts, and where that ends.
func (p program) match(start string, words []string) (end int, core []string, ok bool) {
	end = 1
	core = []string{path.Base(words[0])}
	if start == "ANY" || start == "" {
		return end, core, start != ""
	}
	for want := range strings.FieldsSeq(start) {
		if end = p.pastOptions(words, end); end == len(words) {
			return 0, nil, false
		}
		switch word := words[end]; {
		case want == "TASK" && isHarmlessTask(word):
		case want == "NAME" && plainName().MatchString(word) && !isRisky(word):
		case want == "KINDS" && resourceKinds().MatchString(word) && !mentions(word, secretWords):
		case want != word || want == "TASK":
			return 0, nil, false
		}
		core = append(core, words[end])
		end++
	}
	return end, core, true
}

// pastOptions returns the place of the first word from i on that is not one of the program's known options.
func (p program) pastOptions(words []string, i int) int {
	options := strings.Fields(p.options)
	for i < len(words) {
		name, _, joined := strings.Cut(words[i], "=")
		switch takesValue := slices.Contains(options, name+"="); {
		case takesValue && joined, slices.Contains(options, words[i]):
			i++
		case takesValue && i+1 < len(words):
			i += 2
		default:
			return i
		}
	}
	return i
}
