package rule

import (
	"path"
	"strings"

	"fleet/internal/rule/shell"
)

// Evades finds a deny that a command line meets or goes round. Claude Code's own matching
// misses /bin/rm, sh -c and git -C, so an allow for such a spelling would open what the
// deny closes. It errs on the side of finding one.
func (s *Set) Evades(line string) (Rule, bool) {
	denies := s.deny()[bashField]
	if denies == nil {
		return Rule{}, false
	}
	if m := s.matchCommandRules(Deny, shell.Parse(line)); m.answer == Yes {
		return m.rule, true
	}
	for command := range strings.FieldsFuncSeq(line, func(c rune) bool { return strings.ContainsRune(";&|()`\n", c) }) {
		for _, spelling := range respellings(looseWords(command)) {
			if m := denies.match(spelling); m.answer != No {
				return m.rule, true
			}
		}
	}
	return Rule{}, false
}

// looseWords splits a command inside quotes too, where sh -c would find one, and leaves
// out the variables that it sets first.
func looseWords(command string) []string {
	words := strings.Fields(strings.Map(func(c rune) rune {
		if strings.ContainsRune(`'"\`, c) {
			return -1
		}
		return c
	}, strings.ReplaceAll(command, "$'", "")))
	for len(words) > 0 && strings.Contains(words[0], "=") {
		words = words[1:]
	}
	return words
}

// respellings returns the plain commands that words could amount to.
func respellings(words []string) []string {
	const mostStarts = 64 // Each start is put to the denies with all that follows it.
	starts := min(len(words), 1)
	if Launches(words) {
		starts = min(len(words), mostStarts)
	}
	var spellings []string
	for i, word := range words[:starts] {
		for _, rest := range pastOptions(words[i+1:]) {
			spellings = append(spellings, strings.TrimSpace(word+" "+rest), strings.TrimSpace(path.Base(word)+" "+rest))
		}
	}
	return spellings
}

// pastOptions returns args, and what is left of them from each place where a
// subcommand could stand, as push does in git -C dir push.
func pastOptions(args []string) []string {
	const mostOptionWords = 32
	rests := []string{strings.Join(args, " ")}
	isOption := func(i int) bool { return i >= 0 && strings.HasPrefix(args[i], "-") }
	for i := 0; i < min(len(args), mostOptionWords) && (isOption(i) || isOption(i-1)); i++ {
		rests = append(rests, strings.Join(args[i+1:], " "))
	}
	return rests
}
