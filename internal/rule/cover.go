package rule

import (
	"slices"
	"strings"
)

// CoversText reports whether r provably matches every call that other matches.
// It is no copy of Claude Code's matcher: false means only "not proven".
func (r Rule) CoversText(other Rule) bool {
	switch {
	case r == other:
		return true
	case r.CarvesOut() || !r.WellFormed() || r.LacksCapital():
		return false
	case r.Spec() == "":
		return toolCovers(r.Tool(), other.Tool())
	case r.Tool() != other.Tool(), r.padded(), other.padded():
		return false
	case r.IsCommand():
		return CommandCovers(r.Spec(), other.Spec()) && !namesParameter().MatchString(other.Spec())
	case r.IsPath():
		return pathCovers(r.Spec(), other.Spec())
	}
	return false
}

// Covered reports whether some rule of list covers r, and no later "!" rule
// could take part of that back.
func Covered(list []Rule, r Rule) bool {
	return coveredBy(list, r, func(Rule) bool { return true })
}

func coveredBy(list []Rule, r Rule, counts func(candidate Rule) bool) bool {
	for _, candidate := range slices.Backward(list) {
		if candidate.CarvesOut() && candidate.Tool() == r.Tool() {
			return false
		}
		if candidate.CoversText(r) && counts(candidate) {
			return true
		}
	}
	return false
}

// padded reports whether the specifier has white space at an end, or before a final
// :*. Claude Code trims that from some rules, and it makes others match nothing.
func (r Rule) padded() bool {
	spec := strings.TrimSuffix(r.Spec(), ":*")
	return spec != strings.TrimSpace(spec)
}

func toolCovers(pattern, tool string) bool {
	if strings.Contains(pattern, "*") {
		tool = toolNamed(tool).Name
	}
	if server, isMCP := strings.CutPrefix(pattern, "mcp__"); isMCP && !strings.Contains(server, "__") {
		return matches(pattern, tool) || strings.HasPrefix(tool, pattern+"__")
	}
	return matches(pattern, tool)
}

// namesParameter fits a specifier that also matches a parameter of the call, which no
// pattern for the command does. NAME:* is the usual way to write a prefix, so there
// only the names of real parameters count.
var namesParameter = lazyRegexp(`^(?:(?:timeout|description|run_in_background|dangerouslyDisableSandbox)\s*:|\w+\s*:(?:[^*]|\*.))`)

// CommandCovers is [Rule.Covers] for the text of two commands alone.
func CommandCovers(pattern, command string) bool {
	// A compound command is judged part by part, and an escape changes what a
	// star means, so neither can be compared as plain text.
	if command == "" || strings.ContainsAny(command, ";&|<>`$()\\\n") || strings.Contains(pattern, `\`) {
		return false
	}
	if prefix, ok := strings.CutSuffix(pattern, ":*"); ok && strings.Contains(prefix, "*") {
		return false
	}
	pattern, command = spaceForColon(pattern), spaceForColon(command)
	if bare, ok := cutLoneStar(command); ok && !matchesCommand(pattern, bare) {
		return false
	}
	return matchesCommand(pattern, command)
}

func matchesCommand(pattern, command string) bool {
	bare, ok := cutLoneStar(pattern)
	return ok && bare == command || matches(pattern, command)
}

// cutLoneStar gives "ls" for "ls *", which matches the bare command too.
func cutLoneStar(spec string) (string, bool) {
	bare, ok := strings.CutSuffix(spec, " *")
	return bare, ok && !strings.Contains(bare, "*")
}

func spaceForColon(spec string) string {
	if prefix, ok := strings.CutSuffix(spec, ":*"); ok {
		return prefix + " *"
	}
	return spec
}

// pathCovers proves only that a path lies below a literal DIR/**, both being
// written from the same anchor.
func pathCovers(pattern, path string) bool {
	dir, ok := strings.CutSuffix(pattern, "/**")
	if !ok || strings.ContainsAny(dir, `*?[\`) {
		return false
	}
	below, ok := strings.CutPrefix(path, dir+"/")
	// With nothing after its slash, "src/" is a folder of that name at any depth.
	return ok && below != "" && !strings.HasPrefix(below, "/") && !strings.Contains(below, "..")
}

// matches reports whether text fits pattern, where * stands for any text. A star
// in text is met only by a star in pattern, so this compares two patterns too.
func matches(pattern, text string) bool {
	literal, pattern, more := strings.Cut(pattern, "*")
	if !more {
		return literal == text
	}
	text, ok := strings.CutPrefix(text, literal)
	for ok {
		if literal, pattern, more = strings.Cut(pattern, "*"); !more {
			return strings.HasSuffix(text, literal)
		}
		_, text, ok = strings.Cut(text, literal)
	}
	return false
}
