package check

import (
	"path/filepath"

	"fleet/internal/account"
	"fleet/internal/claude"
	"fleet/internal/diag"
	"fleet/internal/policy"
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
	if path := s.role.SettingsPath(); !s.user.IsSelf() && exists(path) && !s.may(account.Read, path) {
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
		what := "folder"
		if s.repository != "" {
			what = "git repository"
		}
		s.add(cause(Untrusted, inFile(s.user.StatePath()), "the role's %s is not trusted, so its allow rules are ignored and an interactive start waits", what).
			hint("run fleet trust"))
	}
	for _, dir := range ancestors(s.dir, "/") {
		s.mcpServers(s.servers.Get(dir, readMCP), project)
	}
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
			rule := listed{policy.Rule(n.Text()), in}
			if toolFlaw(rule).code == SkippedRule || webFlaw(rule).code == SkippedRule {
				// A malformed rule cannot be taken apart, so none of it is safe to print.
				causes = append(causes, cause(RuleDialog, n.Pos(), "Claude Code skips this %s rule, and an interactive start waits at a warning about it", in).
					hint("mend the rule, or remove it"))
			}
		}
	}
	return causes
}
