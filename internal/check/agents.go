package check

import (
	"context"
	"io/fs"
	"path/filepath"
	"slices"

	"fleet/internal/unixuser"
)

func (s *subject) agentsAndSkills(ctx context.Context) {
	var agents, skills []definition
	load := func(dir string) *definitions {
		d := s.folders.Get(dir, readDefinitions)
		s.add(d.faults...)
		skills = append(skills, d.skills...)
		return d
	}
	for _, dir := range s.claudeFolders() {
		d := load(dir)
		agents = append(agents, d.agents...)
		if dir == filepath.Join(s.dir, ".claude") || s.userErr == nil && dir == s.user.Dir() {
			s.skillPlugins(d.plugins)
		}
	}
	for _, dir := range s.nested(ctx) {
		load(dir)
	}
	forkedBy := map[string]string{}
	for _, skill := range skills {
		s.skill(skill)
		if skill.forks != "" && !s.deniesSkill(skill.names[1]) {
			forkedBy[skill.forks] = skill.names[1]
		}
	}
	for _, agent := range agents {
		s.agent(agent, forkedBy[agent.names[0]])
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

// agent looks at an agent that the skill forkedBy starts, if that is not "".
func (s *subject) agent(a definition, forkedBy string) {
	// A deny stops the Agent tool, but not a skill.
	hint := "remove that line"
	switch {
	case forkedBy != "":
		hint += ", or deny both Agent(" + a.names[0] + ") and Skill(" + forkedBy + "), which starts it"
	case s.deniesAgent(a.names[0]):
		// As the main agent it brings its hooks, but keeps the role's mode and folder.
		if main, _ := s.effective("agent"); main.Text() == a.names[0] {
			s.add(a.hooks...)
		}
		return
	default:
		hint += ", or deny Agent(" + a.names[0] + ")"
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
	s.add(c.hint("%s", hint))
}

// deniesAgent knows Task, the tool's old name, which Claude Code still honours.
func (s *subject) deniesAgent(spec string) bool {
	return slices.ContainsFunc([]string{"Agent", "Task"}, func(tool string) bool {
		return s.denies(withSpec(tool, spec)) || s.denies(withSpec(tool, "*"))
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
			if !absent(err) && s.may(unixuser.Execute, path) {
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
