package rule

import (
	"slices"
	"strings"
)

// protectedNames are the files and folders where Claude Code refuses an unattended
// write whatever is allowed.
var protectedNames = []string{
	".bash_profile", ".bashrc", ".claude", ".claude.json", ".git", ".gitconfig", ".gitmodules",
	".husky", ".idea", ".mcp.json", ".npmrc", ".profile", ".vscode", ".zprofile", ".zshrc",
}

// ProtectedName returns the first name along a path that keeps Claude Code from
// writing there unattended, or "".
func ProtectedName(file string) string {
	for name := range strings.SplitSeq(file, "/") {
		if slices.Contains(protectedNames, strings.ToLower(name)) {
			return name
		}
	}
	return ""
}

// withoutOwnWorktree takes .claude/worktrees out of a path in the project, if the project is a worktree that
// Claude Code made. It does not protect such a worktree from the session that works in it.
func (at Place) withoutOwnWorktree(file string) string {
	const worktrees = "/.claude/worktrees/"
	if !strings.Contains(at.Project, worktrees) || !strings.HasPrefix(file, at.Project+"/") {
		return file
	}
	return strings.Replace(file, worktrees, "/", 1)
}

// matchPath finds a rule for an absolute path. A deny holds if it matches the path or
// where that leads, and an allow only if both are matched.
func (s *Set) matchPath(list List, f field, file string) match {
	l := s.index(list)[f]
	if l == nil {
		return noMatch
	}
	spellings := s.at.spellings(file)
	found := l.match(spellings[0])
	for _, target := range spellings[1:] {
		if other := l.match(target); list == Allow {
			found.answer = found.answer.and(other.answer)
		} else {
			found = found.or(other)
		}
	}
	return found
}

// matchFileTool also counts the other kind of path rule: what may be edited may be
// read, and what may not be read may not be edited.
func (s *Set) matchFileTool(list List, c Call) match {
	file := s.at.Abs(c)
	reads := toolNamed(c.Tool).judgedBy() == "Read"
	switch {
	case reads && list == Allow:
		return s.matchPath(list, readField, file).or(s.matchPath(list, editField, file))
	case reads:
		return s.matchPath(list, readField, file)
	case list == Allow:
		return s.matchPath(list, editField, file)
	}
	return s.matchPath(list, editField, file).or(s.matchPath(list, readField, file))
}

func (s *Set) judgeFileTool(c Call) Verdict {
	file := s.at.Abs(c)
	allow := s.matchFileTool(Allow, c).or(s.matchTool(Allow, c))
	v := allow.asAllow(refused(Unlisted, ""))
	if toolNamed(c.Tool).judgedBy() == "Edit" {
		v = v.worse(s.judgeProtected(file))
		if target := s.at.resolve(file); target != file && v.Rule.IsWholeTool() && !s.InWorkingDirectory(target) {
			v = v.worse(refused(NeedsPerson, "a symlink leads the write out of the role's folders"))
		}
	} else if s.InWorkingDirectory(file) {
		v = needsNoRule()
	}
	return s.matchFileTool(Deny, c).asDeny().worse(v)
}

func (s *Set) judgeProtected(file string) Verdict {
	for _, spelling := range s.at.spellings(file) {
		if name := ProtectedName(s.at.withoutOwnWorktree(spelling)); name != "" {
			return refused(NeedsPerson, "Claude Code protects "+name)
		}
	}
	return needsNoRule()
}
