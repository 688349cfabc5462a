package check

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"fleet/internal/rule"
)

// innerColonStar leaves out words such as http://localhost:* and me@host:*, where
// the colon is meant.
var innerColonStar = regexp.MustCompile(`((?:^| )[\w.-]+):\*( |\w|-)`)

func commandFlaw(r listed) flaw {
	if !r.IsCommand() {
		return flaw{}
	}
	trimmed := trimEnd(r.Spec())
	prefix, final := strings.CutSuffix(trimmed, ":*")
	var why string
	switch {
	case final && trimmed != r.Spec():
		why = "matches only a command with that colon in it, because of the space after :*"
	case innerColonStar.MatchString(r.Spec()):
		why = "matches only a command with that colon in it, because :* is special only at the end"
	case final && strings.Contains(prefix, "*"):
		why = "matches only a command with a real * in it, because a final :* makes the other stars plain text"
	case final && prefix != trimEnd(prefix):
		why = "never matches, because of the space before :*"
	default:
		return flaw{}
	}
	spec := strings.TrimSpace(innerColonStar.ReplaceAllString(prefix, "$1 *$2"))
	// With nothing left, the corrected rule would match every command.
	if spec == "" {
		return flaw{code: ColonStar, why: why, advice: "name a command, as in Bash(git push *)"}
	}
	if final && !strings.HasSuffix(spec, "*") {
		spec += " *"
	}
	return flaw{code: ColonStar, why: why, meant: withSpec(r.Tool(), spec)}
}

func trimEnd(text string) string { return strings.TrimRightFunc(text, unicode.IsSpace) }

// spaceFlaw finds white space at either end of a command. Claude Code trims it from
// a pattern with a *, but not from an exact command or a prefix before :*.
func spaceFlaw(r listed) flaw {
	trimmed := strings.TrimSpace(r.Spec())
	if !r.IsCommand() || trimmed == r.Spec() || strings.Contains(strings.TrimSuffix(trimmed, ":*"), "*") {
		return flaw{}
	}
	return unspaced(r.Rule, CommandSpace, "command")
}

// unspaced is the flaw of a rule whose white space counts as part of a command or a path.
func unspaced(r rule.Rule, code Code, what string) flaw {
	f := flaw{code: code, why: "never matches, because the space counts as part of the " + what, advice: "name a " + what + ", or remove the rule"}
	// With nothing left, the corrected rule would be the whole tool.
	if trimmed := strings.TrimSpace(r.Spec()); trimmed != "" {
		f.meant = withSpec(r.Tool(), trimmed)
	}
	return f
}

// joined is two commands with an operator between them, and nothing before it that
// could quote it. After a leading star, the operator may be meant as text.
var joined = regexp.MustCompile(`^[^*'"\\(|;&][^'"\\(|;&]*(?:\|\|?|&&|;) *([^ |;&].*)$`)

// compoundFlaw finds a deny such as curl * | sh. Of Bash rules, only one with no
// wildcard is compared with a whole command line. PowerShell rules all are.
func compoundFlaw(r listed) flaw {
	if r.in != deny || r.Tool() != "Bash" || !strings.Contains(r.Spec(), "*") {
		return flaw{}
	}
	m := joined.FindStringSubmatch(r.Spec())
	if m == nil {
		return flaw{}
	}
	f := flaw{code: CompoundRule, why: "misses that command line, because a * is compared with one command of it at a time", advice: "deny one of its commands by itself"}
	if strings.HasSuffix(r.Spec(), ":*") {
		f.why = "misses that command line once it has more arguments, because :* is compared with one command of it at a time"
	}
	if last := strings.TrimRight(m[1], ":* "); slices.Contains(runners, last) {
		f.meant = withSpec(r.Tool(), last+" *")
	}
	return f
}
