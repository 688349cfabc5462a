package check

import (
	"path/filepath"
	"slices"

	"fleet/internal/claude"
	"fleet/internal/diag"
	"fleet/internal/rule"
	"fleet/internal/unixuser"
)

// userState is a user's .claude.json, or why it cannot be read.
type userState struct {
	claude.State
	err error
}

func readState(u claude.User) userState {
	state, err := u.ReadState()
	return userState{state, err}
}

// startUp finds what holds a start, or lets a role start with no lock.
func (s *subject) startUp() {
	for _, l := range s.layers {
		s.add(l.skipped...)
	}
	if s.userErr != nil {
		return
	}
	if path := s.role.SettingsPath(); !s.user.IsSelf() && exists(path) && !s.may(unixuser.Read, path) {
		s.add(cause(SettingsDropped, inFile(path), "the role's user cannot read this file, so the role is not locked down").
			hint("let that user read it, and enter the folders above it"))
	}
	state := s.states.Get(s.user, readState)
	if state.err != nil {
		s.add(unreadable(s.user.StatePath(), rootCause(state.err)).hint("%s", diag.HintOf(state.err)))
		return
	}
	project := state.Projects[s.project()]
	if !project.Trusted {
		s.untrusted(state.State)
	}
	for _, dir := range ancestors(s.dir, "/") {
		s.mcpServers(s.servers.Get(dir, readMCP), project)
	}
}

func (s *subject) untrusted(state claude.State) {
	what, effect := "folder", "its allow rules are ignored"
	if s.repository != "" {
		what = "git repository"
	}
	// Trust in another folder up to the repository's root spares the dialog, if nothing is granted.
	grants := len(s.allowed) > 0 || len(s.role.Directories) > 0
	if grants || !slices.ContainsFunc(ancestors(s.dir, s.repository), func(dir string) bool { return state.Projects[dir].Trusted }) {
		effect += " and an interactive start waits"
	}
	s.add(cause(Untrusted, inFile(s.user.StatePath()), "the role's %s is not trusted, so %s", what, effect).hint("run fleet trust"))
}

// ancestors returns dir and the folders above it, as far as top.
func ancestors(dir, top string) []string {
	dirs := []string{dir}
	for dir != top && dir != "/" {
		dir = filepath.Dir(dir)
		dirs = append(dirs, dir)
	}
	return dirs
}

// skippedRules finds the rules of a file that Claude Code stops to complain of.
// Those that the manifest writes are judged there.
func skippedRules(l *layer) []Cause {
	lists := []list{allow, deny, ask}
	if l.scope == roleScope {
		lists = []list{ask}
	}
	var causes []Cause
	for _, in := range lists {
		for _, n := range l.Root().Get("permissions", string(in)).Items() {
			if holdsStart(listed{rule.Parse(n.Text()), in}) {
				// A malformed rule cannot be taken apart, so none of it is safe to print.
				causes = append(causes, cause(RuleDialog, n.Pos(), "Claude Code skips this %s rule, and an interactive start waits at a warning about it", in).
					hint("mend the rule, or remove it"))
			}
		}
	}
	return causes
}
