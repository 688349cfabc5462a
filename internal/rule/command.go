package rule

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// plainCommands returns the simple commands of a line that holds only plain words.
func plainCommands(line string) (parts []Part, plain bool) {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return nil, false
	}
	plain = true
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.CallExpr:
			text := line[node.Pos().Offset():node.End().Offset()]
			if len(node.Args) > 0 {
				parts = append(parts, Part{Call: Call{Tool: "Bash", Input: text}, Words: strings.Fields(text)})
			}
			plain = plain && len(node.Assigns) == 0 && !strings.ContainsAny(text, "{\\\n")
		case *syntax.Redirect:
			plain = plain && (node.Op == syntax.DplOut || node.Word.Lit() == "/dev/null")
		case *syntax.File, *syntax.Stmt, *syntax.BinaryCmd, *syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted:
		default:
			plain = false
		}
	}
	return parts, plain && len(parts) > 0
}

func hidesCommand(line string) bool { return strings.ContainsAny(line, ";&|=") }

func (s *Set) matchCommand(list List, c Call) match {
	found := s.matchCommandRules(list, c)
	if file, ok := strings.CutPrefix(c.Input, "cat "); ok {
		found = found.or(s.matchPath(list, readField, s.at.abs(s.at.dirOf(c), file)))
	}
	return found
}

func (s *Set) matchCommandRules(list List, c Call) match {
	l := s.index(list)[bashField]
	line := strings.TrimSpace(c.Input)
	if m := l.matchIf(line, func(t term) bool { return t.exact }); m.answer == Yes || l == nil {
		return m
	}
	parts, plain := plainCommands(line)
	found := match{answer: answerOf(list == Allow)}
	for _, part := range parts {
		if m := l.match(part.Call.Input); list == Allow {
			found = match{found.answer.and(m.answer), m.rule}
		} else {
			found = found.or(m)
		}
	}
	if !plain && (list == Allow) == (found.answer == Yes) {
		found.answer = Unknown
	}
	return found
}

func (s *Set) judgeCommand(c Call) Verdict {
	parts, plain := plainCommands(c.Input)
	v := s.matchCommand(Deny, c).asDeny()
	if !plain {
		v = v.worse(undecidable("the command line is not a plain one"))
	}
	for i, part := range parts {
		unlisted := refused(Unlisted, "")
		if slices.Contains([]string{"cat", "cd", "echo", "find", "git", "grep", "head", "ls", "pwd", "sed", "sort", "tail", "wc"}, part.Words[0]) {
			unlisted = undecidable("it may only read")
		}
		allow := s.allow()[bashField].match(part.Call.Input).or(s.matchTool(Allow, c))
		parts[i].Verdict = s.deny()[bashField].match(part.Call.Input).asDeny().worse(allow.asAllow(unlisted))
		v = v.worse(parts[i].Verdict)
	}
	v.Parts = parts
	return v
}
