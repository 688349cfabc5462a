package rule

import (
	"path"
	"slices"
	"strings"

	"fleet/internal/rule/glob"
	"fleet/internal/rule/shell"
)

// matchCommand finds a rule for a command line, or for a file that it names.
func (s *Set) matchCommand(list List, c Call) match {
	line := shell.Parse(c.Input)
	found := s.matchCommandRules(list, line)
	for _, use := range line.Files(s.at.dirOf(c), s.at.abs) {
		m := s.matchUse(list, use)
		if use.Unsure || (use.WritesAfterCd() && line.Piped) {
			m = m.atMost(Unknown)
		}
		found = found.or(m)
	}
	return found
}

// matchCommandRules is [Set.matchCommand] for the Bash rules alone.
func (s *Set) matchCommandRules(list List, line *shell.Line) match {
	if s.index(list)[bashField] == nil {
		return noMatch
	}
	if list != Allow {
		return s.matchDenies(line)
	}
	found := s.matchExactly(Allow, line)
	if found.answer == Yes || line.Opaque != "" {
		return found
	}
	found.answer = Yes
	if line.Unsure != "" {
		found.answer = Unknown
	}
	for _, command := range slices.Backward(line.Commands) {
		m := s.matchAllow(command)
		found = m.atMost(found.answer)
	}
	return found
}

func (s *Set) matchExactly(list List, line *shell.Line) match {
	return s.index(list)[bashField].matchIf(line.Source, func(t term) bool { return t.exact })
}

// matchText compares one spelling of a command. A wildcard takes any run of blanks for a space.
func (l *termList) matchText(text string) match {
	found := l.match(text)
	if squeezed := squeeze(text); squeezed != text {
		found = found.or(l.matchIf(squeezed, func(t term) bool { return !t.exact }))
	}
	return found
}

// sureOnlyIf turns a Yes into an Unknown, unless condition is Yes too.
func (m match) sureOnlyIf(condition Answer) match {
	if condition == Yes {
		return m
	}
	return m.atMost(Unknown)
}

// atMost returns m, made no surer than answer.
func (m match) atMost(answer Answer) match {
	m.answer = m.answer.and(answer)
	return m
}

func (s *Set) matchAllow(c shell.Command) match {
	l := s.allow()[bashField]
	found := noMatch
	if l == nil || len(c.Words) == 0 {
		return found
	}
	layers := c.Layers(shell.ForAllows)
	for i, words := range layers {
		m := l.matchWritten(c.TextFrom(words), words)
		if i > 0 && i < len(layers)-1 {
			m = m.atMost(Unknown)
		}
		found = found.or(m)
	}
	words := layers[len(layers)-1]
	if len(words) > 1 && words[0].Source == "xargs" {
		found = found.or(l.matchIf(shell.JoinSources(words[1:]), func(t term) bool { return !t.exact }))
	}
	// One side of a pipe is also compared with its redirections.
	return found.or(l.matchIf(c.Redirected, func(t term) bool { return t.exact }).atMost(Unknown))
}

// matchWritten compares a command as it is written. A build respells one that has a
// variable, a line break or a quoted program, so there both spellings have to match.
func (l *termList) matchWritten(text string, words []shell.Word) match {
	written := l.matchText(text)
	if !strings.ContainsAny(text, "$\n") && (words[0].Source == words[0].Value || shell.IsAssignment(text)) {
		return written
	}
	respelled := l.matchText(respell(words))
	switch {
	case written.answer == respelled.answer && (written.answer == Yes || !slices.ContainsFunc(words, isComputed)):
		return written
	case written.answer == No && respelled.answer == No:
		return l.mayMatchComputed(words)
	}
	return written.or(respelled).atMost(Unknown)
}

func isComputed(w shell.Word) bool { return w.Computed }

// mayMatchComputed finds a rule that could match a command, whatever its variables hold.
func (l *termList) mayMatchComputed(words []shell.Word) match {
	known := shell.Values(words[:slices.IndexFunc(words, isComputed)])
	start := glob.Join(strings.Join(append(known, ""), " "), "")
	for _, i := range l.index.MayOverlap(start) {
		if _, err := l.terms[i].find([]glob.Pattern{start}, nil); err == nil {
			return match{Unknown, l.terms[i].rule}
		}
	}
	return noMatch
}

// respell writes words as a build does, with single quotes only where they are needed.
func respell(words []shell.Word) string {
	quoted := make([]string, len(words))
	for i, w := range words {
		quoted[i] = w.Value
		if w.Value == "" || strings.ContainsAny(w.Value, "\"'\\ \t\n$`;|&<>(){}*?[]~#") {
			quoted[i] = "'" + strings.ReplaceAll(w.Value, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// matchDenies finds a deny for any command of a line.
func (s *Set) matchDenies(line *shell.Line) match {
	l := s.deny()[bashField]
	if l == nil {
		return noMatch
	}
	if line.Unparsed {
		return l.matchText(line.Source).or(match{Unknown, l.terms[0].rule})
	}
	found := s.matchExactly(Deny, line)
	for _, c := range line.Commands {
		m := s.matchDeny(c)
		if line.Opaque != "" && len(c.Layers(shell.ForDenies)) > 1 {
			m = m.atMost(Unknown)
		}
		found = found.or(m)
		// A build puts in the value of a variable that the line has set.
		words := c.Innermost(shell.ForDenies)
		if line.SetsVariables() && slices.ContainsFunc(words, isComputed) {
			found = found.or(l.mayMatchComputed(words))
		}
	}
	// Whether a wildcard is compared with a whole line depends on the allows. A rule for
	// the first command alone has been tried above.
	if len(line.Commands) != 1 || line.Commands[0].Text != line.Source {
		found = found.or(l.matchText(line.Source).atMost(Unknown))
	}
	return found
}

func (s *Set) matchDeny(c shell.Command) match {
	l := s.deny()[bashField]
	found := noMatch
	if l == nil || len(c.Words) == 0 {
		return found
	}
	// A build drops a cd to where it is already.
	if slices.Equal(shell.Values(c.Words), []string{"cd", s.at.project()}) {
		return l.matchText(c.Text).or(l.matchUnquoted(c.Words, c.Text)).atMost(Unknown)
	}
	for _, words := range c.Layers(shell.ForDenies) {
		text := c.TextFrom(words)
		m := l.matchText(text)
		if strings.ContainsAny(text, "$\n") {
			m = m.sureOnlyIf(l.matchText(respell(words)).answer)
		}
		found = found.or(m)
		// Only 2.1.358 also compares the words without their quotes, and a program without its folder.
		found = found.or(l.matchUnquoted(words, text).atMost(Unknown))
	}
	if words := c.Innermost(shell.ForDenies); shell.IsWrapper(words[0].Value) {
		for i := range min(len(words), shell.MaxWrappers) {
			found = found.or(l.matchUnquoted(words[i:]).atMost(Unknown))
		}
	}
	return found.or(l.matchText(c.Redirected).atMost(Unknown))
}

// matchUnquoted compares the other spellings of some words. Most are alike, and each is tried only once.
func (l *termList) matchUnquoted(words []shell.Word, tried ...string) match {
	values := shell.Values(words)
	unquoted := strings.Join(values, " ")
	withoutFolder := path.Base(values[0]) + unquoted[len(values[0]):]
	found := noMatch
	for _, spelling := range []string{unquoted, withoutFolder, respell(words)} {
		if !slices.Contains(tried, spelling) {
			found = found.or(l.matchText(spelling))
			tried = append(tried, spelling)
		}
	}
	return found
}

// hidesCommand reports whether a deny could match a line by something other than its start.
func hidesCommand(text string) bool {
	line := shell.Parse(text)
	return len(line.Commands) != 1 || len(line.Commands[0].Layers(shell.ForDenies)) > 1
}
