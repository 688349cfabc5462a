package claude

import (
	"slices"
	"strings"

	"fleet/internal/rule/lazyregexp"
)

// builtInCommands are the commands and skills that the tested builds offer to a headless start.
var builtInCommands = strings.Fields(`
	agents auto-mode-setup autocompact batch checkup claude-api clear code-review color compact config context
	cost dataviz debug deep-research doctor effort fast fewer-permission-prompts focus goal heapdump init
	insights list-agents loop mcp model name new output-style peers plugin-authoring proactive recap
	reload-plugins reload-skills rename reset review run run-skill-generator security-review settings simplify
	stats team-onboarding update-config usage verify workflow-authoring workflow-launch-exec`)

// leadingCommand matches a prompt that starts with a command, and not one that starts with a path.
var leadingCommand = lazyregexp.New(`^\s*/([\pL\pN_:-]+)(?:\s|$)`)

// CommandOf returns the name of the command that a prompt such as "/triage 12" starts with. It returns "" if
// there is none, or if the command is the build's own or an MCP server's.
func CommandOf(prompt string) string {
	match := leadingCommand().FindStringSubmatch(prompt)
	if match == nil || slices.Contains(builtInCommands, match[1]) || strings.HasPrefix(match[1], "mcp__") {
		return ""
	}
	return match[1]
}

// HasCommand reports whether a skill or a command answers to name.
func (d *Definitions) HasCommand(name string) bool {
	return slices.ContainsFunc(d.Skills, func(skill Skill) bool { return skill.Name == name || skill.Alias == name })
}

// Prompt returns the prompt among the arguments, or "".
func (a Arguments) Prompt() string {
	for _, option := range a.Options {
		switch {
		case option.Name != "":
		case option.words[0] != "--":
			return option.words[0]
		case len(option.words) > 1:
			return option.words[1]
		}
	}
	return ""
}
