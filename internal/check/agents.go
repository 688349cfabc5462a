package check

import (
	"io/fs"
	"path/filepath"
	"slices"

	"fleet/internal/claude"
	"fleet/internal/diag"
	"fleet/internal/rule"
	"fleet/internal/rule/lint"
	"fleet/internal/system/unixuser"
)

// checkAgentsAndSkills finds the agents and skills that bring a mode, allows or hooks.
func checkAgentsAndSkills(rc *roleChecker) {
	// starters names, for an agent, a skill that starts it.
	starters := map[string]string{}
	for _, definitions := range slices.Concat(loadedDefinitions(rc), nestedDefinitions(rc)) {
		for _, file := range definitions.Unreadable {
			rc.report(unreadable(file.Path, file.Err))
		}
		for _, skill := range definitions.Skills {
			checkSkill(rc, skill)
			if skill.Agent != "" && !deniesSkill(rc, skill.Name) {
				starters[skill.Agent] = skill.Name
			}
		}
	}
	for _, agent := range agentsOf(rc) {
		checkAgent(rc, agent, starters[agent.Name])
	}
}

// loadedDefinitions returns the agents and skills that a start in the role's folder loads. Without a host, only
// those of the manifest are known.
func loadedDefinitions(rc *roleChecker) []*claude.Definitions {
	if rc.manifestOnly {
		return []*claude.Definitions{claude.DefinitionsOf(rc.role.Files, rc.manifest.Dir)}
	}
	var found []*claude.Definitions
	for _, dir := range rc.reader.DefinitionDirs(rc.dir, rc.user) {
		found = append(found, rc.reader.Definitions(dir))
	}
	return found
}

// agentsOf returns the agents that a start in the role's folder loads.
func agentsOf(rc *roleChecker) []claude.Agent {
	var agents []claude.Agent
	for _, definitions := range loadedDefinitions(rc) {
		agents = append(agents, definitions.Agents...)
	}
	return agents
}

// nestedDefinitions returns what the .claude folders below the role's own define. Their skills
// load once the role touches a file near them.
func nestedDefinitions(rc *roleChecker) []*claude.Definitions {
	if rc.manifestOnly {
		return nil
	}
	var found []*claude.Definitions
	// The only error is an interruption, which the caller sees for itself.
	_ = filepath.WalkDir(rc.dir, func(path string, e fs.DirEntry, err error) error {
		switch {
		case err != nil:
			// A folder that the role cannot enter gives it nothing.
			if !claude.Absent(err) && rc.may(unixuser.Execute, path) {
				rc.report(unreadable(path, err))
			}
			return nil
		case path == rc.dir:
			return nil
		case e.Name() == ".claude" && filepath.Dir(path) != rc.dir:
			found = append(found, rc.reader.Definitions(path))
		}
		if e.IsDir() && slices.Contains([]string{".claude", ".git", "node_modules"}, e.Name()) {
			return fs.SkipDir
		}
		return rc.interrupted()
	})
	return found
}

// checkAgent looks at one agent. starter is a skill that starts it, or "".
func checkAgent(rc *roleChecker, agent claude.Agent, starter string) {
	// A deny stops the Agent tool, but not a skill.
	hint := "remove that line, or deny Agent(" + agent.Name + ")"
	if starter != "" {
		hint = "remove that line, or deny both Agent(" + agent.Name + ") and Skill(" + starter + "), which starts it"
	} else if deniesAgent(rc, agent.Name) {
		// As the main agent it brings its hooks, but keeps the role's mode and folder.
		if main, _ := rc.layers.Effective("agent"); main.Text() == agent.Name {
			reportHooks(rc, agent.Hooks)
		}
		return
	}
	reportHooks(rc, agent.Hooks)
	var c Cause
	switch agent.Mode {
	case "acceptEdits":
		const message = "permissionMode: acceptEdits lets this agent write files with no rule, and no hook is asked"
		c = cause(AgentMode, agent.Pos, message)
	case "auto":
		c = cause(AgentMode, agent.Pos, "permissionMode: auto lets this agent run calls that no rule allows")
	case "bypassPermissions":
		const message = "permissionMode: bypassPermissions would allow every call; only " +
			"disableBypassPermissionsMode stops it"
		c = cause(AgentPrompts, agent.Pos, message)
	case "default", "manual", "plan":
		const message = "permissionMode: %s makes this agent prompt; only fleet's hook keeps it from waiting"
		c = cause(AgentPrompts, agent.Pos, message, agent.Mode)
	default:
		return
	}
	rc.report(c.hint("%s", hint))
}

// isolatedAgent returns the file of an agent that the role can start and that always
// works in a worktree, or "".
func isolatedAgent(rc *roleChecker) string {
	for _, agent := range agentsOf(rc) {
		if agent.Isolated && (!deniesAgent(rc, agent.Name) || startedBySkill(rc, agent.Name)) {
			return agent.Pos.File
		}
	}
	return ""
}

func startedBySkill(rc *roleChecker, agent string) bool {
	return slices.ContainsFunc(loadedDefinitions(rc), func(definitions *claude.Definitions) bool {
		return slices.ContainsFunc(definitions.Skills, func(skill claude.Skill) bool {
			return skill.Agent == agent && !deniesSkill(rc, skill.Name)
		})
	})
}

func deniesAgent(rc *roleChecker, name string) bool {
	return rc.refuses(rule.Call{Tool: "Agent", Input: name})
}

// checkSkill finds the hooks of a skill, and the allowed-tools that give the role more than it has.
func checkSkill(rc *roleChecker, skill claude.Skill) {
	reportHooks(rc, skill.Hooks)
	var gained []string
	for _, r := range skill.AllowedTools {
		if rc.gains(r) && lint.GrantsSomething(r) && !slices.Contains(gained, r.Redacted()) {
			gained = append(gained, r.Redacted())
		}
	}
	if gained == nil {
		return
	}
	if mayInvoke(rc, skill) {
		rc.report(cause(SkillTools, skill.Pos, "the role may invoke this skill, which allows %s", diag.Names(gained)).
			hint("remove allowed-tools, and list what the role needs under allow in the manifest"))
	} else {
		const message = "a prompt that starts with /%s allows %s"
		rc.report(cause(PromptTools, skill.Pos, message, skill.Name, diag.Names(gained)).
			hint("remove allowed-tools, or accept %s if you write every prompt", PromptTools))
	}
}

// mayInvoke reports whether the model itself can invoke a skill.
func mayInvoke(rc *roleChecker, skill claude.Skill) bool {
	if skill.PromptOnly || deniesSkill(rc, skill.Name) {
		return false
	}
	return allowsSkill(rc, skill.Name) || allowsSkill(rc, skill.Alias)
}

// allowsSkill reports whether a rule may let the model call a skill that has
// allowed-tools, which dontAsk otherwise refuses.
func allowsSkill(rc *roleChecker, name string) bool {
	answer, _ := rc.rules.Matches(rule.Allow, rule.Call{Tool: "Skill", Input: name})
	return answer != rule.No
}

func deniesSkill(rc *roleChecker, name string) bool {
	return rc.refuses(rule.Call{Tool: "Skill", Input: name})
}
