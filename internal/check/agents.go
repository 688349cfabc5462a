package check

import (
	"context"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"fleet/internal/account"
	"fleet/internal/diag"
	"fleet/internal/policy"
)

func (s *subject) agentsAndSkills(ctx context.Context) {
	for _, dir := range s.claudeFolders() {
		d := s.folders.Get(dir, readDefinitions)
		s.add(d.faults...)
		for _, agent := range d.agents {
			s.agent(agent)
		}
		s.skills(d.skills)
	}
	for _, dir := range s.nested(ctx) {
		d := s.folders.Get(dir, readDefinitions)
		s.add(d.faults...)
		s.skills(d.skills)
	}
}

// claudeFolders returns the folders that a start loads agents and skills from: the
// managed one, the user's, those from the role up to its repository's root or else
// to home, and for a linked worktree the main checkout's.
func (s *subject) claudeFolders() []string {
	folders := []string{filepath.Join(s.options.ManagedDir, ".claude")}
	home := ""
	if s.userErr == nil {
		folders, home = append(folders, s.user.Dir()), s.realPath(s.user.Home)
	}
	for _, dir := range ancestors(s.dir, s.repository) {
		if dir == home {
			break
		}
		folders = append(folders, filepath.Join(dir, ".claude"))
	}
	if s.repository != "" && s.project() != s.repository {
		folders = append(folders, filepath.Join(s.project(), ".claude"))
	}
	return folders
}

func (s *subject) agent(a definition) {
	// A deny stops a subagent, but not the agent that settings make the main one.
	if _, l := s.effective("agent"); l == nil && s.denies(withSpec("Agent", a.names[0])) {
		return
	}
	s.add(a.hooks...)
	if a.isolated {
		s.isolated = a.pos.File
	}
	var c Cause
	switch a.mode {
	case "acceptEdits":
		c = cause(AgentMode, a.pos, "permissionMode: acceptEdits lets this agent write files with no rule, and no hook is asked")
	case "auto":
		c = cause(AgentMode, a.pos, "permissionMode: auto lets this agent run calls that no rule allows")
	case "bypassPermissions":
		c = cause(AgentPrompts, a.pos, "permissionMode: bypassPermissions would allow every call; only disableBypassPermissionsMode stops it")
	case "default", "manual", "plan":
		c = cause(AgentPrompts, a.pos, "permissionMode: %s makes this agent prompt; only fleet's hook keeps it from waiting", a.mode)
	default:
		return
	}
	s.add(c.hint("remove that line, or deny Agent(%s)", a.names[0]))
}

func (s *subject) skills(skills []definition) {
	for _, skill := range skills {
		s.add(skill.hooks...)
		var gained []string
		for _, t := range skill.tools {
			if s.gains(t.rule) && !slices.Contains(gained, t.shown) {
				gained = append(gained, t.shown)
			}
		}
		switch {
		case gained == nil:
		case !skill.promptOnly && slices.ContainsFunc(skill.names, s.mayInvoke):
			s.add(cause(SkillTools, skill.pos, "the role may invoke this skill, which allows %s", diag.Names(gained)).
				hint("remove allowed-tools, and list what the role needs under allow in the manifest"))
		default:
			s.add(cause(PromptTools, skill.pos, "a prompt that starts with /%s allows %s", skill.names[1], diag.Names(gained)).
				hint("remove allowed-tools, or accept %s if you write every prompt", PromptTools))
		}
	}
}

// mayInvoke reports whether the role's rules let the model call a skill that has
// allowed-tools, which dontAsk otherwise refuses.
func (s *subject) mayInvoke(name string) bool {
	return !s.denies(withSpec("Skill", name)) && slices.ContainsFunc(s.allowed, func(rule policy.Rule) bool {
		if rule.Tool() != "Skill" {
			return false
		}
		prefix, wild := strings.CutSuffix(rule.Spec(), "*")
		return rule.Spec() == "" || prefix == name || wild && strings.HasPrefix(name, strings.TrimRight(prefix, ": "))
	})
}

// nested returns the .claude folders below the role's own, whose skills load once
// the role touches a file near them.
func (s *subject) nested(ctx context.Context) []string {
	var found []string
	_ = filepath.WalkDir(s.dir, func(path string, e fs.DirEntry, err error) error {
		switch {
		case err != nil:
			// A folder that the role cannot enter gives it nothing.
			if !absent(err) && s.may(account.Execute, path) {
				s.add(unreadable(path, err))
			}
			return nil
		case path == s.dir:
			return nil
		case e.Name() == ".claude" && filepath.Dir(path) != s.dir:
			found = append(found, path)
		}
		if e.IsDir() && slices.Contains([]string{".claude", ".git", "node_modules"}, e.Name()) {
			return fs.SkipDir
		}
		return ctx.Err() // The caller sees an interruption for itself.
	})
	return found
}
