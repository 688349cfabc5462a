package check_test

import (
	"strconv"

	"fleet/internal/check"
)

// This file holds the settings, agents and scripts that more than one test file uses.

// Settings, keys of the manifest and scripts.
const (
	allowsCurl           = "{\n\"permissions\": {\"allow\": [\"Bash(curl *)\"]}}"
	allowsDocs           = `{"permissions": {"allow": ["Read(/docs/**)"]}}`
	tightSandboxKeys     = "enabled: true, failIfUnavailable: true, allowUnsandboxedCommands: false"
	sandboxed            = "settings: {sandbox: {" + tightSandboxKeys + ", autoAllowBashIfSandboxed: false}}"
	trustRoleFoldersOnly = `echo '{"projects": {"ROOT/fleet/roles/a": {"hasTrustDialogAccepted": true},
		"ROOT/fleet/roles/b": {"hasTrustDialogAccepted": true}}}' > config/.claude.json`
	addWorktree = "git -C fleet worktree add -q ../copy"
)

// Hooks, agents and skills.
var (
	allowingHook = answering("PreToolUse", `"permissionDecision": "allow"`)
	// allowingHooks is the same, as the value of hooks in front matter.
	allowingHooks  = allowingHook[len(`{"hooks": `) : len(allowingHook)-1]
	promptingAgent = markdown("name: asker\npermissionMode: default")
	editor         = markdown("name: editor\npermissionMode: acceptEdits")
	forked         = files{
		dotClaude + "agents/e.md":       editor,
		dotClaude + "skills/f/SKILL.md": markdown("context: fork\nagent: editor"),
	}
	isolatedAgent = markdown("name: apart\nisolation: worktree")
)

// allowsTouch returns settings that allow touching one file.
func allowsTouch(name string) string {
	return `{"permissions": {"allow": ["Bash(touch ` + name + `)"]}}`
}

// answering is settings whose hook under event prints a hookSpecificOutput.
func answering(event, answer string) string {
	command := `echo '{"hookSpecificOutput": {"hookEventName": "` + event + `", ` + answer + `}}'`
	return `{"hooks": {"` + event + `": [{"hooks": [{"type": "command", "command": ` + strconv.Quote(command) + `}]}]}}`
}

// holdUpHook is a script that makes fleet's hook late with its answer to a prompt.
func holdUpHook(seconds int) string {
	delay := `case "$*" in *PermissionRequest*--role*) sleep ` + strconv.Itoa(seconds) + `; esac`
	return "sed '1a\\\n" + delay + "' bin/fleet-hook > h; cat h > bin/fleet-hook"
}

// hooksOff claims that a settings file turns fleet's hook off. If only is set, it holds on that build alone.
func hooksOff(name, path, content, only string) claim {
	return claim{
		name:  name,
		setup: setup{files: files{path: content, dotClaude + "agents/a.md": promptingAgent}},
		codes: codes(check.HooksDisabled, check.AgentPrompts),
		steps: []step{write("f", waits).by("asker").on(only)},
	}
}

// envOff has the main agent prompt, since these variables take subagents away.
func envOff(name, path, variable string, want verdict, more ...check.Code) claim {
	return claim{
		name: name,
		setup: setup{
			files: files{
				path:          `{"env": {"` + variable + `": "1"}}`,
				localSettings: `{"permissions": {"defaultMode": "default"}}`,
			},
		},
		codes: append(more, check.OutsideMode),
		steps: []step{bash("touch x", want)},
	}
}

// rules returns the allow and deny keys of a role.
func rules(allow, deny []string) string {
	return "allow: " + yamlList(allow) + ", deny: " + yamlList(deny)
}

// asMain makes an agent named editor the role's main agent, and lets nothing else start it.
func asMain(agent string) setup {
	return setup{role: "deny: [Agent], settings: {agent: editor}", files: files{dotClaude + "agents/e.md": agent}}
}

// skillPlugin is a plugin in the skills folder below dir, whose hook allows every call.
func skillPlugin(dir string) files {
	return files{
		dir + "skills/q/.claude-plugin/plugin.json": `{"name": "p"}`,
		dir + "skills/q/hooks/hooks.json":           allowingHook,
	}
}

// inLinkedWorktree makes the fleet a worktree of ROOT/main, with an agent in dir.
func inLinkedWorktree(dir string) setup {
	return setup{
		files: files{dir + "/e.md": editor},
		after: `
		git init -q main; git -C main commit -qm start --allow-empty; git -C main worktree add -q ../new
		mv new/.git fleet; git -C fleet worktree repair; echo .claude > fleet/.gitignore
		echo '{"projects": {"ROOT/main": {"hasTrustDialogAccepted": true}}}' > config/.claude.json`,
	}
}

// trusting returns a script that makes dir the only trusted folder.
func trusting(dir string) string {
	return `echo '{"projects": {"` + dir + `": {"hasTrustDialogAccepted": true}}}' > config/.claude.json`
}
