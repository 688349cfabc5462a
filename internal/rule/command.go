package rule

import (
	"cmp"

	"fleet/internal/rule/shell"
)

// judgeCommand says what a role does with a command line.
func (s *Set) judgeCommand(c Call) Verdict {
	line := shell.Parse(c.Input)
	files := s.checkFiles(line, s.at.dirOf(c))
	var parts []Part
	v := needsNoRule()
	for _, command := range line.Commands {
		if len(command.Words) > 0 {
			part := s.judgePart(line, command, c)
			parts = append(parts, part)
			v = v.worse(part.Verdict)
		}
	}
	parts = append(parts, files.parts...)
	whole := s.matchTool(Allow, c)
	exact := s.matchExactly(Allow, line)
	switch {
	case whole.answer == Yes:
		v = allowed(whole.rule).worse(underWholeAllow(line, files))
	case exact.answer == Yes:
		v = allowed(exact.rule).worse(underExactAllow(line, files, v))
	case line.Unparsed:
		v = undecidable(line.Unsure)
		parts = nil
	case line.Opaque != "":
		v = refused(NeedsExactRule, line.Opaque)
		parts = nil
	case line.Unsure != "":
		v = v.worse(undecidable(line.Unsure)).worse(files.all)
	default:
		v = v.worse(files.all)
	}
	v = s.matchDenies(line).asDeny().worse(v)
	v.Parts = parts
	return v
}

// underWholeAllow returns what is left of the other checks where every command is allowed.
func underWholeAllow(line *shell.Line, files fileChecks) Verdict {
	quirk := cmp.Or(line.Opaque, line.Unsure)
	switch {
	case line.Background, line.Unparsed:
		return undecidable(quirk)
	case files.firm.Allowed != Yes && quirk != "":
		return undecidable("a build may not check its files, since " + quirk)
	}
	return files.firm
}

// underExactAllow returns what is left of the other checks where a rule spells out the whole line.
func underExactAllow(line *shell.Line, files fileChecks, commands Verdict) Verdict {
	quirk := cmp.Or(line.Opaque, line.Unsure)
	isPlainList := !line.Piped && !line.Runs("cd")
	switch {
	case line.Opaque != "" && !line.Subshell && !line.Background && files.firm.Allowed == Yes:
		return needsNoRule()
	case quirk != "":
		return undecidable("an exact rule may not be enough, since " + quirk)
	case len(line.Commands) == 1, files.all.Reason == ByDeny:
		return files.all
	case files.all.Allowed == Yes && (commands.Allowed == Yes || isPlainList):
		return needsNoRule()
	}
	return undecidable("an exact rule may not be enough for a compound command")
}

// judgePart judges one command of a line, without its files.
func (s *Set) judgePart(line *shell.Line, c shell.Command, call Call) Part {
	words := c.Innermost(shell.ForAllows)
	unlisted := judgeUnlisted(line, c.Safety(), words[0].Value)
	allow := s.matchAllow(c).or(s.matchTool(Allow, call))
	return Part{
		Call:     Call{Tool: "Bash", Input: c.TextFrom(words), Dir: call.Dir},
		Words:    shell.Values(words),
		ReadOnly: unlisted.Allowed == Yes,
		Verdict:  s.matchDeny(c).asDeny().worse(allow.asAllow(unlisted)),
	}
}

// judgeUnlisted returns the verdict on a command that no rule matches.
func judgeUnlisted(line *shell.Line, safety shell.Safety, program string) Verdict {
	switch {
	case safety == shell.NeedsRule:
		return refused(Unlisted, "")
	case safety == shell.MaybeReadOnly:
		return undecidable("fleet cannot tell whether Claude Code takes this use of " + program + " as read-only")
	case line.HasComplexSyntax:
		return undecidable("2.1.282 and 2.1.358 may differ on whether " + program + " needs a rule in such a line")
	}
	return needsNoRule()
}
