package lint

import (
	"slices"
	"strings"
	"unicode"

	"fleet/internal/rule"
	"fleet/internal/rule/lazyregexp"
)

const nameACommand = "name a command, as in Bash(git push *)"

// innerColonStar matches a :* that is not at the end. It leaves out words such as http://localhost:* and me@host:*,
// where the colon is meant.
var innerColonStar = lazyregexp.New(`((?:^| )[\w.-]+):\*( |\w|-)`)

// colonFlaw finds a :* that Claude Code does not read as a wildcard.
func colonFlaw(r rule.Rule, _ rule.List) Flaw {
	if !r.IsCommand() || !strings.Contains(r.Spec(), ":*") {
		return Flaw{}
	}
	trimmed := trimEnd(r.Spec())
	prefix, isFinal := strings.CutSuffix(trimmed, ":*")
	var why string
	switch {
	case isFinal && trimmed != r.Spec():
		why = "matches only a command with that colon in it, because of the space after :*"
	case innerColonStar().MatchString(r.Spec()):
		why = "matches only a command with that colon in it, because :* is special only at the end"
	case isFinal && strings.Contains(prefix, "*"):
		why = "matches only a command with a real * in it, because a final :* makes the other stars plain text"
	case isFinal && prefix != trimEnd(prefix):
		why = "never matches, because of the space before :*"
	default:
		return Flaw{}
	}
	spec := strings.TrimSpace(innerColonStar().ReplaceAllString(prefix, "$1 *$2"))
	// With nothing left, the corrected rule would match every command.
	if spec == "" {
		return Flaw{Kind: ColonStar, Why: why, Advice: nameACommand}
	}
	if isFinal && !strings.HasSuffix(spec, "*") {
		spec += " *"
	}
	return Flaw{Kind: ColonStar, Why: why, Fix: r.WithSpec(spec)}
}

func trimEnd(text string) string { return strings.TrimRightFunc(text, unicode.IsSpace) }

// spaceFlaw finds white space at either end of a command. Claude Code trims it from
// a pattern with a *, but not from an exact command or a prefix before :*.
func spaceFlaw(r rule.Rule, _ rule.List) Flaw {
	trimmed := strings.TrimSpace(r.Spec())
	if !r.IsCommand() || trimmed == r.Spec() || strings.Contains(strings.TrimSuffix(trimmed, ":*"), "*") {
		return Flaw{}
	}
	return paddingFlaw(r, CommandSpace, "command")
}

// paddingFlaw is the flaw of a rule whose white space counts as part of its subject, a command or a path.
func paddingFlaw(r rule.Rule, kind FlawKind, subject string) Flaw {
	flaw := Flaw{
		Kind:   kind,
		Why:    "never matches, because the space counts as part of the " + subject,
		Advice: "name a " + subject + ", or remove the rule",
	}
	// With nothing left, the corrected rule would be the whole tool.
	if trimmed := strings.TrimSpace(r.Spec()); trimmed != "" {
		flaw.Fix = r.WithSpec(trimmed)
	}
	return flaw
}

// joinedCommands matches two commands with an operator between them, and nothing before it that
// could quote it. After a leading star, the operator may be meant as text.
var joinedCommands = lazyregexp.New(`^[^*'"\\(|;&][^'"\\(|;&]*(?:\|\|?|&&|;) *([^ |;&].*)$`)

// compoundFlaw finds a deny such as curl * | sh. Of Bash rules, only one with no
// wildcard is compared with a whole command line. PowerShell rules all are.
func compoundFlaw(r rule.Rule, list rule.List) Flaw {
	spec := r.Spec()
	if list != rule.Deny || r.Tool() != "Bash" || !strings.Contains(spec, "*") || !strings.ContainsAny(spec, "|&;") {
		return Flaw{}
	}
	groups := joinedCommands().FindStringSubmatch(spec)
	if groups == nil {
		return Flaw{}
	}
	flaw := Flaw{
		Kind:   CompoundRule,
		Why:    "misses that command line, because a * is compared with one command of it at a time",
		Advice: "deny one of its commands by itself",
	}
	if strings.HasSuffix(spec, ":*") {
		flaw.Why = "misses that command line once it has more arguments, " +
			"because :* is compared with one command of it at a time"
	}
	if last := strings.TrimRight(groups[1], ":* "); slices.Contains(rule.Runners(), last) {
		flaw.Fix = rule.ForPrefix(last)
	}
	return flaw
}
