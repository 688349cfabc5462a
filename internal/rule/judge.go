package rule

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"fleet/internal/rule/ascii"
	"fleet/internal/rule/lazyregexp"
)

// Judge says what a trusted role in dontAsk mode does with a call. It assumes that the
// tool, agent or skill exists, and that no hook or sandbox steps in.
func (s *Set) Judge(c Call) Verdict {
	tool := toolNamed(c.Tool)
	deny := s.matchTool(Deny, c)
	var v Verdict
	switch {
	case tool.Subject != NoSubject && c.subject() == "":
		v = undecidable("the call has no " + tool.Field)
	case tool.judgedBy() == "Bash":
		v = s.judgeCommand(c)
	case tool.Subject == PathSubject:
		v = s.judgeFileTool(c)
	default:
		deny = deny.or(s.matchSubject(Deny, c))
		v = s.judgeOther(c)
	}
	parts := v.Parts
	v = deny.asDeny().worse(v)
	v.Parts = parts
	return v
}

// asDeny returns the verdict that a search of the denies leads to, all else being allowed.
func (m match) asDeny() Verdict {
	switch m.answer {
	case Yes:
		return denied(m.rule)
	case Unknown:
		return undecidable("the deny " + m.rule.String() + " may match")
	default:
		return needsNoRule()
	}
}

// asAllow returns the verdict that a search of the allows leads to.
func (m match) asAllow(otherwise Verdict) Verdict {
	switch {
	case m.answer == Yes:
		return allowed(m.rule)
	case m.answer == Unknown && otherwise.Allowed != Yes:
		return undecidable("the allow " + m.rule.String() + " may match")
	}
	return otherwise
}

func (s *Set) judgeOther(c Call) Verdict {
	tool := toolNamed(c.Tool)
	unlisted := refused(Unlisted, "")
	switch {
	case tool.Name == "AskUserQuestion":
		return refused(NeedsPerson, "it is a question to a person")
	case tool.Unlisted == Yes:
		return needsNoRule()
	case tool.Name == "Skill":
		unlisted = undecidable("a skill needs a rule only if its file grants something, such as allowed-tools")
	case tool.Name == "PowerShell":
		return undecidable("fleet cannot take a PowerShell command apart")
	case tool.Unlisted == Unknown:
		unlisted = undecidable("fleet does not know whether " + tool.Name + " needs a rule")
	}
	return s.matchTool(Allow, c).or(s.matchSubject(Allow, c)).asAllow(unlisted)
}

// Matches reports whether r, standing alone in a list, matches a call. As a deny, a
// command rule matches a command line if it matches any part; as an allow, if it
// matches every part. A path rule also matches a command that names such a file.
// A "!" rule matches nothing.
func (r Rule) Matches(list List, c Call, at Place) Answer {
	answer, _ := r.alone(list, at).Matches(list, c)
	return answer
}

// Matches is [Rule.Matches] for a whole list, and returns the rule that matches.
// Unlike [Set.Judge], it leaves out the other list and what needs no rule.
func (s *Set) Matches(list List, c Call) (Answer, Rule) {
	m := s.matchTool(list, c).or(s.matchSubject(list, c))
	return m.answer, m.rule
}

// matchTool finds a rule for the whole tool, or for one of the call's parameters.
func (s *Set) matchTool(list List, c Call) match {
	index := s.index(list)
	tool := toolNamed(c.Tool)
	found := index[toolField].match(tool.Name)
	parameters := c.Parameters()
	names := tool.Parameters
	if tool.Field == "" {
		names = slices.Sorted(maps.Keys(parameters))
	}
	for _, name := range names {
		l := index[field{tool.Name, name}]
		value, given := parameters[name]
		switch {
		case l == nil:
		case name == tool.Field && c.Input != "":
			found = found.or(l.match(c.Input))
		case given:
			found = found.or(l.match(strings.TrimSpace(value)))
		case slices.Contains(bodies, name), requiredFields(tool.Name)[name] != "":
			found = found.or(match{Unknown, l.terms[0].rule})
		}
	}
	return found
}

func (s *Set) matchSubject(list List, c Call) match {
	tool := toolNamed(c.Tool)
	subject := c.subject()
	l := s.index(list)[field{tool: tool.judgedBy()}]
	switch {
	case tool.Subject != NoSubject && subject == "":
		return noMatch
	case tool.judgedBy() == "Bash":
		return s.matchCommand(list, c)
	case tool.Subject == PathSubject:
		return s.matchFileTool(list, c)
	case l == nil:
		return noMatch
	case tool.Subject == URLSubject:
		host, ok := hostOf(subject)
		if !ok {
			return match{Unknown, l.terms[0].rule}
		}
		return l.match(host)
	case tool.Name == "Skill":
		return l.match(strings.TrimPrefix(strings.TrimSpace(subject), "/"))
	}
	return l.match(subject)
}

// hostOf returns the host that a build would compare with a domain rule. It gives up on
// an address that a browser's parser would respell, such as 0x7f.1 or a non-ASCII name.
func hostOf(address string) (string, bool) {
	u, err := url.Parse(address)
	if err != nil || strings.ContainsAny(u.Host, `%\`) || !ascii.Is(u.Host) {
		return "", false
	}
	host := strings.TrimRight(strings.ToLower(u.Hostname()), ".")
	if strings.Contains(host, ":") {
		return "[" + host + "]", true
	}
	return host, host != "" && (!endsInNumber().MatchString(host) || dottedQuad().MatchString(host))
}

var (
	endsInNumber = lazyregexp.New(`(^|\.)(\d+|0x[0-9a-f]*)$`)
	dottedQuad   = lazyregexp.New(`^((0|[1-9]\d{0,2})\.){3}(0|[1-9]\d{0,2})$`)
)
