package rule

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"fleet/internal/rule/glob"
)

// judgeCommand says what a role does with a command line.
func (s *Set) judgeCommand(c Call) Verdict {
	line := parseScript(c.Input)
	files := s.checkFiles(line, s.at.dirOf(c))
	var parts []Part
	v := needsNoRule()
	for _, command := range line.commands {
		if len(command.words) > 0 {
			parts = append(parts, s.judgePart(line, command, c))
			v = v.worse(parts[len(parts)-1].Verdict)
		}
	}
	parts = append(parts, files.parts...)
	whole, exact := s.matchTool(Allow, c), s.matchExactly(Allow, line)
	switch {
	case whole.answer == Yes:
		v = allowed(whole.rule).worse(line.underWholeAllow(files))
	case exact.answer == Yes:
		v = allowed(exact.rule).worse(line.underExactAllow(files, v))
	case line.unparsed:
		v, parts = undecidable(line.unsure), nil
	case line.opaque != "":
		v, parts = refused(NeedsExactRule, line.opaque), nil
	case line.unsure != "":
		v = v.worse(undecidable(line.unsure)).worse(files.all)
	default:
		v = v.worse(files.all)
	}
	v = s.matchDenies(line).asDeny().worse(v)
	v.Parts = parts
	return v
}

// underWholeAllow returns what is left of the other checks where every command is allowed.
func (s *script) underWholeAllow(files fileChecks) Verdict {
	switch {
	case s.background, s.unparsed:
		return undecidable(cmp.Or(s.opaque, s.unsure))
	case files.firm.Allowed != Yes && (s.opaque != "" || s.unsure != ""):
		return undecidable("a build may not check its files, since " + cmp.Or(s.opaque, s.unsure))
	}
	return files.firm
}

// underExactAllow returns what is left of the other checks where a rule spells out the whole line.
func (s *script) underExactAllow(files fileChecks, commands Verdict) Verdict {
	switch {
	case s.opaque != "" && !s.subshell && !s.background && files.firm.Allowed == Yes:
		return needsNoRule()
	case s.opaque != "", s.unsure != "":
		return undecidable("an exact rule may not be enough, since " + cmp.Or(s.opaque, s.unsure))
	case len(s.commands) == 1, files.all.Reason == ByDeny:
		return files.all
	case files.all.Allowed == Yes && (commands.Allowed == Yes || !s.piped && !s.runs("cd")):
		return needsNoRule()
	}
	return undecidable("an exact rule may not be enough for a compound command")
}

func (s *Set) judgePart(line *script, c command, call Call) Part {
	words := c.innermost(Allow)
	part := Part{Call: Call{Tool: "Bash", Input: c.textFrom(words), Dir: call.Dir}, Words: valuesOf(words)}
	unlisted := refused(Unlisted, "")
	switch onlyReads(c) {
	case Yes:
		unlisted = needsNoRule()
		if line.elaborate {
			unlisted = undecidable("only the older build lets " + words[0].value + " run without a rule in such a line")
		}
	case Unknown:
		unlisted = undecidable("fleet cannot tell whether Claude Code takes this use of " + words[0].value + " as read-only")
	default:
	}
	part.ReadOnly = unlisted.Allowed == Yes
	allow := s.matchAllow(c).or(s.matchTool(Allow, call))
	part.Verdict = s.matchDeny(c).asDeny().worse(allow.asAllow(unlisted))
	return part
}

// matchCommand finds a rule for a command line, or for a file that it names.
func (s *Set) matchCommand(list List, c Call) match {
	line := parseScript(c.Input)
	found := s.matchCommandRules(list, line)
	for _, use := range usedFiles(line, s.at, s.at.dirOf(c)) {
		m := s.matchUse(list, use)
		if use.unsure || use.writesAfterCd() && line.piped {
			m = m.atMost(Unknown)
		}
		found = found.or(m)
	}
	return found
}

// matchCommandRules is [Set.matchCommand] for the Bash rules alone.
func (s *Set) matchCommandRules(list List, line *script) match {
	if s.index(list)[bashField] == nil {
		return noMatch
	}
	if list != Allow {
		return s.matchDenies(line)
	}
	found := s.matchExactly(Allow, line)
	if found.answer == Yes || line.opaque != "" {
		return found
	}
	found.answer = Yes
	if line.unsure != "" {
		found.answer = Unknown
	}
	for _, command := range slices.Backward(line.commands) {
		m := s.matchAllow(command)
		found = match{found.answer.and(m.answer), m.rule}
	}
	return found
}

func (s *Set) matchExactly(list List, line *script) match {
	return s.index(list)[bashField].matchIf(line.source, func(t term) bool { return t.exact })
}

// matchText compares one spelling of a command. A wildcard takes any run of blanks for a space.
func (l *termList) matchText(text string) match {
	found := l.match(text)
	if squeezed := squeeze(text); squeezed != text {
		found = found.or(l.matchIf(squeezed, func(t term) bool { return !t.exact }))
	}
	return found
}

func (m match) atMost(answer Answer) match {
	m.answer = m.answer.and(answer)
	return m
}

func (s *Set) matchAllow(c command) match {
	l, found := s.allow()[bashField], noMatch
	if l == nil || len(c.words) == 0 {
		return found
	}
	layers := c.layers(Allow)
	for i, words := range layers {
		m := l.matchWritten(c.textFrom(words), words)
		if i > 0 && i < len(layers)-1 {
			m = m.atMost(Unknown)
		}
		found = found.or(m)
	}
	words := layers[len(layers)-1]
	if len(words) > 1 && words[0].source == "xargs" {
		found = found.or(l.matchIf(joinSources(words[1:]), func(t term) bool { return !t.exact }))
	}
	// One side of a pipe is also compared with its redirections.
	return found.or(l.matchIf(c.redirected, func(t term) bool { return t.exact }).atMost(Unknown))
}

// matchWritten compares a command as it is written. A build respells one that has a
// variable, a line break or a quoted program, so there both spellings have to match.
func (l *termList) matchWritten(text string, words []word) match {
	written := l.matchText(text)
	_, _, assigns := cutAssignment(text)
	if !strings.ContainsAny(text, "$\n") && (words[0].source == words[0].value || assigns) {
		return written
	}
	respelled := l.matchText(respell(words))
	switch {
	case written.answer == respelled.answer && (written.answer == Yes || !slices.ContainsFunc(words, word.isComputed)):
		return written
	case written.answer == No && respelled.answer == No:
		return l.mayMatchComputed(words)
	}
	return written.or(respelled).atMost(Unknown)
}

func (w word) isComputed() bool { return w.computed }

// mayMatchComputed finds a rule that could match a command, whatever its variables hold.
func (l *termList) mayMatchComputed(words []word) match {
	known := valuesOf(words[:slices.IndexFunc(words, word.isComputed)])
	start := glob.Join(strings.Join(append(known, ""), " "), "")
	for _, i := range l.index.MayOverlap(start) {
		if _, err := l.terms[i].find([]glob.Pattern{start}, nil); err == nil {
			return match{Unknown, l.terms[i].rule}
		}
	}
	return noMatch
}

func respell(words []word) string {
	quoted := make([]string, len(words))
	for i, w := range words {
		quoted[i] = w.value
		if w.value == "" || strings.ContainsAny(w.value, "\"'\\ \t\n$`;|&<>(){}*?[]~#") {
			quoted[i] = "'" + strings.ReplaceAll(w.value, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// matchDenies finds a deny for any command of a line.
func (s *Set) matchDenies(line *script) match {
	l := s.deny()[bashField]
	if l == nil {
		return noMatch
	}
	if line.unparsed {
		return l.matchText(line.source).or(match{Unknown, l.terms[0].rule})
	}
	found := s.matchExactly(Deny, line)
	for _, c := range line.commands {
		m := s.matchDeny(c)
		if line.opaque != "" && len(c.layers(Deny)) > 1 {
			m = m.atMost(Unknown)
		}
		found = found.or(m)
		// A build puts in the value of a variable that the line has set.
		if words := c.innermost(Deny); len(line.literal) > 0 && slices.ContainsFunc(words, word.isComputed) {
			found = found.or(l.mayMatchComputed(words))
		}
	}
	// Whether a wildcard is compared with a whole line depends on the allows. A rule for
	// the first command alone has been tried above.
	if len(line.commands) != 1 || line.commands[0].text != line.source {
		found = found.or(l.matchText(line.source).atMost(Unknown))
	}
	return found
}

func (s *Set) matchDeny(c command) match {
	l, found := s.deny()[bashField], noMatch
	if l == nil || len(c.words) == 0 {
		return found
	}
	// A build drops a cd to where it is already.
	if slices.Equal(valuesOf(c.words), []string{"cd", s.at.project()}) {
		return l.matchText(c.text).or(l.matchUnquoted(c.words)).atMost(Unknown)
	}
	for _, words := range c.layers(Deny) {
		text := c.textFrom(words)
		m := l.matchText(text)
		if strings.ContainsAny(text, "$\n") {
			m = m.atMost(l.matchText(respell(words)).answer.or(Unknown))
		}
		found = found.or(m)
		// Only the newer build also compares the words without their quotes, and a program without its folder.
		found = found.or(l.matchUnquoted(words).atMost(Unknown))
	}
	if words := c.innermost(Deny); isWrapper(words[0].value) {
		for i := range min(len(words), mostWrappers) {
			found = found.or(l.matchUnquoted(words[i:]).atMost(Unknown))
		}
	}
	return found.or(l.matchText(c.redirected).atMost(Unknown))
}

func (l *termList) matchUnquoted(words []word) match {
	values := valuesOf(words)
	found := l.matchText(strings.Join(values, " "))
	values[0] = path.Base(values[0])
	return found.or(l.matchText(strings.Join(values, " "))).or(l.matchText(respell(words)))
}

// hidesCommand reports whether a deny could match a line by something other than its start.
func hidesCommand(text string) bool {
	line := parseScript(text)
	return len(line.commands) != 1 || len(line.commands[0].layers(Deny)) > 1
}
