package suggest

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"fleet/internal/rule"
	"fleet/internal/rule/lazyregexp"
)

// forCommand returns the rules that could allow one simple command, which was run in dir.
func (s *Suggester) forCommand(set *rule.Set, part rule.Part, dir string, d detail) (o options) {
	words := withoutVariables(part.Words)
	if len(words) == 0 {
		return noRule("it only sets a variable, which no rule can allow",
			"have the agent write the value into the command")
	}
	if deny, found := s.denyBehind(set, part, dir); found {
		return options{obstacle: s.deniedBy(deny)}
	}
	inner := unwrapRunners(words)
	switch {
	case slices.Contains(privileged, path.Base(inner[0])), privilegedForms().MatchString(commandText(inner)):
		return noRule("it runs a command as another user or on another host", byHand)
	case slices.ContainsFunc(part.Words[:len(part.Words)-len(words)], injectingVariable().MatchString):
		return noRule("it sets a variable that changes which code runs", "set the variable under settings.env")
	case runsForeignCode(set, words, dir), runsForeignCode(set, inner, dir):
		return noRule("it runs code from outside the role's folder",
			"keep the script or the program in the role's folder")
	}
	p, hasPrefix := prefixOf(part.Words)
	if hasPrefix {
		closing := s.safeguardOf(p.rule(), set.Place())
		if closing.mayRefuse(part.Call) {
			return options{obstacle: riskyOption}
		}
		hasPrefix = closing.possible
	}
	if d == wideAndExact {
		o = s.exactCommand(part, words, inner)
	}
	if hasPrefix && part.Reason != rule.NeedsExactRule && !s.opensDeny(p) && staysInside(set, p.words[1:], dir) {
		o.wide = p.rule()
	}
	return o
}

// inlineCode matches an interpreter that takes its program from an argument or from its input.
var inlineCode = lazyregexp.New(strings.Join([]string{
	// An option holds the program, or names the input.
	`(^| |/)((ba|da|k|z)?sh|fish|pwsh|python|node|tsx|ts-node|bun|ruby|perl|php|lua)[\d.]*( -\S+)*` +
		`( -[a-zA-Z]*[ce]| -[pr]| --eval| -| /dev/stdin)( |$)`,
	// An interpreter that is given no script reads its input.
	`^(\S*/)?((ba|da|k|z)?sh|fish|pwsh|python|node|ruby|perl|php|lua)[\d.]*( -[eilsux]+)*$`,
	`^eval `,
	`(^| |/)(deno eval|rails (r|runner)) `,
}, "|"))

// secretOption is an option whose value is a password to many programs.
var secretOption = lazyregexp.New(`^-[pPaukw]`)

// exactCommand returns the rule for one command alone. inner is what is left of its words behind any runner.
func (s *Suggester) exactCommand(part rule.Part, words, inner []string) options {
	stem := commandKind(inner)
	exact, writable := rule.ForCommand(part.Call.Input)
	_, known := lookUp(words[0])
	switch {
	case holdsCredential(part.Call.Input):
		return options{obstacle: holdsSecret}
	case inlineCode().MatchString(strings.Join(words, " ")), inlineCode().MatchString(strings.Join(inner, " ")),
		slices.Contains([]string{"xargs", "claude"}, path.Base(inner[0])):
		return noRule("it runs code that it is handed, so a rule for it could allow anything",
			"put the code in a script, and allow that")
	case isDestructive(words), isDestructive(inner):
		return noRule("it may delete, overwrite or publish", byHand)
	case printsSecret(inner):
		return options{obstacle: secretCall}
	case slices.ContainsFunc(words[1:], isPrivatePath):
		return options{obstacle: privateFile}
	case !known && hasOptionValue(words, secretOption()):
		return noRule("fleet does not know "+stem+", and one of its options may hold a password", byHand)
	case !writable, strings.ContainsFunc(part.Call.Input, isHidden), len(part.Call.Input) > longestRule:
		return options{obstacle: noSafeWildcard(stem)}
	}
	hasText := slices.ContainsFunc(words, func(word string) bool { return strings.Contains(word, " ") })
	return options{exact: exact, kind: stem, seldomRepeats: hasText, obstacle: noSafeWildcard(stem)}
}

// longestRule is the longest command that gets an exact rule. Nobody would review a longer one.
const longestRule = 200

// longestFlagGroup is the longest word that is taken for a group of flags, such as -axvf, and not
// for an option with its value joined to it.
const longestFlagGroup = 5

func hasOptionValue(words []string, option *regexp.Regexp) bool {
	for i, word := range words {
		valueIsJoined := len(word) > longestFlagGroup
		valueFollows := i+1 < len(words) && !isOption(words[i+1])
		if option.MatchString(word) && (valueIsJoined || valueFollows) {
			return true
		}
	}
	return false
}

// commandKind names the kind of a command, as in "git push".
func commandKind(words []string) string {
	stem := words[0]
	p, known := lookUp(words[0])
	mayHaveSubcommands := !known || p != program{}
	if mayHaveSubcommands && len(words) > 1 && subcommand().MatchString(words[1]) {
		stem += " " + words[1]
	}
	return shown(rule.Call{Input: stem}).Input
}

func noSafeWildcard(stem string) Obstacle {
	instead := "wrap the uses that you want in a script, and allow that"
	switch stem {
	case "sed", "awk", "tee":
		instead = "have the agent use the Read and Edit tools"
	}
	return Obstacle{
		Why:     "no wildcard for " + stem + " is known to be safe, and an exact rule would hardly match again",
		Instead: instead,
	}
}

// denyBehind finds a deny that a command meets in another spelling, or that covers a file which it names.
func (s *Suggester) denyBehind(set *rule.Set, part rule.Part, dir string) (rule.Rule, bool) {
	if deny, found := set.Evades(part.Call.Input); found {
		return deny, true
	}
	words := withoutVariables(part.Words)
	for _, deny := range s.commandDenies {
		if isReorderingOf(words, deny.words) {
			return deny.rule, true
		}
	}
	const maxWords = 64
	for _, word := range words[1:min(len(words), maxWords)] {
		file := word[strings.LastIndexAny(word, "=@")+1:]
		answer, deny := set.Matches(rule.Deny, rule.Call{Tool: "Read", Input: file, Dir: dir})
		if answer == rule.Yes && !deny.IsWholeTool() {
			return deny, true
		}
	}
	return rule.Rule{}, false
}

// isReorderingOf reports whether a command is a denied one with its options in other places,
// as "git commit -m x --amend" is of "git commit --amend".
func isReorderingOf(words, denied []string) bool {
	plain := append([]string{path.Base(words[0])}, slices.DeleteFunc(slices.Clone(words[1:]), isOption)...)
	for _, want := range denied {
		switch {
		case isOption(want) && slices.Contains(words, want):
		case len(plain) > 0 && plain[0] == want:
			plain = plain[1:]
		default:
			return false
		}
	}
	return true
}

func isOption(word string) bool { return strings.HasPrefix(word, "-") }

// opensDeny reports whether a deny closes part of what a prefix would open. The deny would
// still win, but not against the same options in another order.
func (s *Suggester) opensDeny(p prefix) bool {
	core := p.core
	return slices.ContainsFunc(s.commandDenies, func(deny commandDeny) bool {
		if len(deny.words) < len(core) {
			return false
		}
		return path.Base(deny.words[0]) == path.Base(core[0]) && slices.Equal(deny.words[1:len(core)], core[1:])
	})
}

// commandDeny is a deny of the commands that start with some words.
type commandDeny struct {
	rule  rule.Rule
	words []string
}

func commandDenies(denies []rule.Rule) (found []commandDeny) {
	for _, deny := range denies {
		words, _ := deny.Words()
		// A deny with a wildcard in its middle, such as Bash(git * --force), holds in any order.
		shortest := rule.Call{Tool: "Bash", Input: strings.Join(words, " ")}
		if len(words) > 0 && deny.Matches(rule.Deny, shortest, rule.Place{}) == rule.Yes {
			found = append(found, commandDeny{deny, words})
		}
	}
	return found
}

// runsForeignCode reports whether the program, or the script that it is given, lies where others may write.
func runsForeignCode(set *rule.Set, words []string, dir string) bool {
	code := words[0]
	if p, known := lookUp(code); known && p.scripts && len(words) > 1 {
		code = words[min(p.pastOptions(words, 1), len(words)-1)]
	}
	file := set.Place().Abs(rule.Call{Tool: "Read", Input: code, Dir: dir})
	installed := binFolder().MatchString(file) && !temporaryFolder().MatchString(file)
	return !installed && !staysInside(set, []string{code}, dir)
}

var (
	binFolder       = lazyregexp.New(`/[.s]?bin/[^/]+$`)
	temporaryFolder = lazyregexp.New(`^(/private)?(/var)?/tmp/|^/dev/shm/`)
)

// staysInside reports whether no word names a path outside the role's folders.
func staysInside(set *rule.Set, words []string, dir string) bool {
	return !slices.ContainsFunc(words, func(word string) bool {
		file := word[strings.LastIndex(word, "=")+1:]
		leaves := path.IsAbs(file) || strings.HasPrefix(file, "~") || strings.Contains(file, "..")
		return leaves && !set.InWorkingDirectory(set.Place().Abs(rule.Call{Tool: "Read", Input: file, Dir: dir}))
	})
}
