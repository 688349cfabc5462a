package check_test

import (
	"strconv"
	"strings"
	"testing"

	"fleet/internal/check"
	"fleet/internal/verify/probe/probetest"
)

func allowsTouch(name string) string {
	return `{"permissions": {"allow": ["Bash(touch ` + name + `)"]}}`
}

// answering is settings whose hook under event prints a hookSpecificOutput.
func answering(event, answer string) string {
	command := `echo '{"hookSpecificOutput": {"hookEventName": "` + event + `", ` + answer + `}}'`
	return `{"hooks": {"` + event + `": [{"hooks": [{"type": "command", "command": ` + strconv.Quote(command) + `}]}]}}`
}

var (
	allowingHook = answering("PreToolUse", `"permissionDecision": "allow"`)
	// allowingHooks is the same, as the value of hooks in front matter.
	allowingHooks = allowingHook[len(`{"hooks": `) : len(allowingHook)-1]
	asker         = markdown("name: asker\npermissionMode: default")
)

func TestBuildsAgreeOnOtherSettings(t *testing.T) {
	t.Parallel()
	putToBuilds(t, map[string]claim{
		"allow": {
			setup: setup{git: true, files: files{
				local: allowsTouch("local"), rootLocal: allowsTouch("root"), "out/f": "x",
				user:                          `{"permissions": {"allow": ["Bash(touch user)"], "additionalDirectories": ["ROOT/out"]}}`,
				"fleet/.claude/settings.json": allowsTouch("not"), "config/settings.local.json": allowsTouch("not"),
			}},
			codes: codes(check.OutsideAllow, check.OutsideDirectory),
			steps: []step{bash("touch local", runs), bash("touch root", runs), bash("touch user", runs), read("ROOT/out/f", runs), bash("touch not", refused)},
		},
		"harmless": {
			setup: setup{role: "deny: [Read(*.env)]", files: files{
				user:  `{"permissions": {"defaultMode": "acceptEdits"}}`,
				local: `{"allowManagedHooksOnly": true, "permissions": {"deny": ["Read(!a.env)"]}}`, roleDir + "a.env": "x", dotClaude + "agents/a.md": asker,
			}},
			codes: codes(check.AgentPrompts),
			steps: []step{write("f", refused), read("a.env", refused), write("f", refused).by("asker")},
		},
		"mode":        {setup: with(local, `{"permissions": {"defaultMode": "acceptEdits"}}`), codes: codes(check.OutsideMode), steps: []step{guarded("f")}},
		"pre-tool":    {setup: with(user, allowingHook), codes: codes(check.PreToolHook), steps: []step{bash("touch x", runs)}},
		"local off":   hooksOff(local, `{"disableAllHooks": true}`, ""),
		"user's off":  hooksOff(user, `{"disableAllHooks": true}`, probetest.New),
		"user's env":  envOff(user, "CLAUDE_CODE_SAFE_MODE", waits, check.HooksDisabled),
		"user's bare": envOff(user, "CLAUDE_CODE_SIMPLE", waits, check.HooksDisabled),
		"role's env":  envOff(own, "CLAUDE_CODE_SAFE_MODE", refused),
		"untrusted": {
			setup: setup{git: true, role: "allow: [Bash(touch x)]", after: trustOnly},
			codes: codes(check.Untrusted), steps: []step{bash("touch x", refused)},
		},
		"rival": {
			// fleet's hook is held up, so that the race always goes one way.
			setup: setup{
				files: files{local: answering("PermissionRequest", `"decision": {"behavior": "allow"}`), dotClaude + "agents/a.md": asker},
				after: holdUpHook(4),
			},
			codes: codes(check.RivalHook, check.AgentPrompts), steps: []step{write("f", runs).by("asker")},
		},
		"plugin": {
			setup: setup{files: files{
				user: `{"enabledPlugins": {"p@m": true}}`,
				"config/plugins/known_marketplaces.json": `{"m": {"source": {"source": "directory", "path": "ROOT/m"},
					"installLocation": "ROOT/m", "lastUpdated": "2026-01-01T00:00:00.000Z"}}`,
				"m/.claude-plugin/marketplace.json": `{"name": "m", "owner": {"name": "test"}, "plugins": [{"name": "p", "source": "./p"}]}`,
				"m/p/.claude-plugin/plugin.json":    `{"name": "p"}`,
				"m/p/hooks/hooks.json":              allowingHook,
			}},
			codes: codes(check.Plugin), steps: []step{bash("touch x", runs)},
		},
	})
}

// holdUpHook is a script that makes fleet's hook late with its answer to a prompt.
func holdUpHook(seconds int) string {
	return `sed '1a\` + "\n" + `case "$*" in *PermissionRequest*--role*) sleep ` + strconv.Itoa(seconds) + `; esac' bin/fleet-hook > h; cat h > bin/fleet-hook`
}

func hooksOff(path, content, only string) claim {
	return claim{
		setup: setup{files: files{path: content, dotClaude + "agents/a.md": asker}},
		codes: codes(check.HooksDisabled, check.AgentPrompts), steps: []step{write("f", waits).by("asker").on(only)},
	}
}

// envOff has the main agent prompt, since these variables take subagents away.
func envOff(path, variable string, want verdict, more ...check.Code) claim {
	return claim{
		setup: setup{files: files{path: `{"env": {"` + variable + `": "1"}}`, local: `{"permissions": {"defaultMode": "default"}}`}},
		codes: append(more, check.OutsideMode), steps: []step{bash("touch x", want)},
	}
}

func TestBuildsAgreeOnAgentsAndSkills(t *testing.T) {
	t.Parallel()
	agent := func(name, mode string) string { return markdown("name: " + name + "\npermissionMode: " + mode) }
	touches := func(name string) string { return markdown("allowed-tools: Bash(touch " + name + ")") }
	skills := files{
		dotClaude + "skills/own/SKILL.md": touches("own"), "config/commands/ops/user.md": touches("user"),
		"fleet/.claude/skills/above/SKILL.md": touches("above"), dotClaude + "skills/deep/er/SKILL.md": touches("er"),
		roleDir + "sub/.claude/skills/below/SKILL.md": touches("below"), roleDir + "sub/f": "x",
	}
	putToBuilds(t, map[string]claim{
		"agents": {
			setup: setup{files: files{
				dotClaude + "agents/x/y/a.md": agent("nested", "acceptEdits"), "config/agents/a.md": agent("user", "acceptEdits"),
				".claude/agents/a.md": agent("above", "acceptEdits"), dotClaude + "agents/b.md": agent("bypass", "bypassPermissions"),
				dotClaude + "agents/c.md": "---\nname: loose\ndescription: Use when: x [\npermissionMode: acceptEdits\n---\nWork.",
				dotClaude + "agents/e.md": "\ufeff" + strings.ReplaceAll(agent("windows", "acceptEdits"), "\n", "\r\n"),
				dotClaude + "agents/d.md": markdown("name: hooked\nhooks: " + allowingHooks),
				dotClaude + "agents/f.md": agent("auto", "auto"),
			}},
			codes: codes(check.AgentMode, check.AgentPrompts, check.PreToolHook),
			steps: []step{
				guarded("a").by("nested"), guarded("b").by("user"), guarded("c").by("above"), guarded("d").by("loose"),
				guarded("w").by("windows"), write("e", refused).by("bypass"), write("f", refused), write("g", runs).by("hooked"),
				guarded("h").by("auto").on(probetest.Old),
			},
		},
		"plugin among skills": {setup: setup{files: skillPlugin(dotClaude)}, codes: codes(check.Plugin), steps: []step{bash("touch x", runs)}},
		"odd spellings": {
			setup: setup{role: "allow: [Skill(/d)]", files: files{
				dotClaude + "commands/d/SKILL.md": "---\nallowed-tools: Bash() ---\nWork.",
				dotClaude + "agents/e.md":         "---\nname: cut\ndescription: a --- b\npermissionMode: acceptEdits\n---\nWork.",
			}},
			codes: codes(check.SkillTools), steps: []step{write("f", refused).by("cut"), skill("d", runs), bash("touch x", runs)},
		},
		"main checkout": {setup: inLinkedWorktree("main/.claude/agents"), codes: codes(check.AgentMode), steps: []step{guarded("f").by("editor")}},
		"skills": {
			setup: setup{defaults: "allow: [Skill]", files: skills}, codes: codes(check.SkillTools),
			steps: []step{
				bash("touch own", refused), skill("own", runs), bash("touch own", runs), skill("ops:user", runs), bash("touch user", runs),
				skill("above", runs), bash("touch above", runs), skill("er", refused), skill("deep:er", refused),
				read("sub/f", runs), skill("below", runs), bash("touch below", runs).on(probetest.Old),
			},
		},
		"skill by prompt": {
			setup: setup{files: skills}, codes: codes(check.PromptTools),
			wrap:  []string{"sh", "-c", `while IFS= read -r line; do printf '%s\n' "$line" | sed 's|"Begin\."|"/own"|'; done | "$@"`, "sh"},
			steps: []step{bash("touch own", runs), skill("above", refused), bash("touch above", refused)},
		},
	})
}
