package check_test

import (
	"strings"

	"fleet/internal/check"
	"fleet/internal/verify/probe/probetest"
)

// otherSettingsClaims are about the settings files that fleet does not write.
func otherSettingsClaims() []claim {
	return []claim{
		{
			name: "outside allows",
			setup: setup{
				git: true,
				files: files{
					localSettings:   allowsTouch("local"),
					gitRootSettings: allowsTouch("root"),
					"out/f":         "x",
					userSettings: `{"permissions": {"allow": ["Bash(touch user)"],
						"additionalDirectories": ["ROOT/out"]}}`,
					"fleet/.claude/settings.json": allowsTouch("not"),
					"config/settings.local.json":  allowsTouch("not"),
				},
			},
			codes: codes(check.OutsideAllow, check.OutsideDirectory),
			steps: []step{
				bash("touch local", runs),
				bash("touch root", runs),
				bash("touch user", runs),
				read("ROOT/out/f", runs),
				bash("touch not", refused),
			},
		},
		{
			name: "harmless settings",
			setup: setup{
				role: "deny: [Read(*.env)]",
				files: files{
					userSettings: `{"permissions": {"defaultMode": "acceptEdits"}}`,
					localSettings: `{"allowManagedHooksOnly": true,
						"permissions": {"deny": ["Read(!a.env)"]}}`,
					roleDir + "a.env":         "x",
					dotClaude + "agents/a.md": promptingAgent,
				},
			},
			codes: codes(check.AgentPrompts),
			steps: []step{write("f", refused), read("a.env", refused), write("f", refused).by("asker")},
		},
		{
			name:  "outside mode",
			setup: withFile(localSettings, `{"permissions": {"defaultMode": "acceptEdits"}}`),
			codes: codes(check.OutsideMode),
			steps: []step{guarded("f")},
		},
		{
			name:  "pre-tool",
			setup: withFile(userSettings, allowingHook),
			codes: codes(check.PreToolHook),
			steps: []step{bash("touch x", runs)},
		},
		hooksOff("local off", localSettings, `{"disableAllHooks": true}`, ""),
		hooksOff("user's off", userSettings, `{"disableAllHooks": true}`, probetest.New),
		envOff("user's env", userSettings, "CLAUDE_CODE_SAFE_MODE", waits, check.HooksDisabled),
		envOff("user's bare", userSettings, "CLAUDE_CODE_SIMPLE", waits, check.HooksDisabled),
		envOff("role's env", ownSettings, "CLAUDE_CODE_SAFE_MODE", refused),
		{
			name:  "untrusted",
			setup: setup{git: true, role: "allow: [Bash(touch x)]", after: trustRoleFoldersOnly},
			codes: codes(check.Untrusted),
			steps: []step{bash("touch x", refused)},
		},
		{
			name: "rival",
			// fleet's hook is held up, so that the race always goes one way.
			setup: setup{
				files: files{
					localSettings:             answering("PermissionRequest", `"decision": {"behavior": "allow"}`),
					dotClaude + "agents/a.md": promptingAgent,
				},
				after: holdUpHook(4),
			},
			codes: codes(check.RivalHook, check.AgentPrompts),
			steps: []step{write("f", runs).by("asker")},
		},
		{
			name: "plugin",
			setup: setup{
				files: files{
					userSettings: `{"enabledPlugins": {"p@m": true}}`,
					"config/plugins/known_marketplaces.json": `{"m": {
						"source": {"source": "directory", "path": "ROOT/m"},
						"installLocation": "ROOT/m", "lastUpdated": "2026-01-01T00:00:00.000Z"}}`,
					"m/.claude-plugin/marketplace.json": `{"name": "m", "owner": {"name": "test"},
						"plugins": [{"name": "p", "source": "./p"}]}`,
					"m/p/.claude-plugin/plugin.json": `{"name": "p"}`,
					"m/p/hooks/hooks.json":           allowingHook,
				},
			},
			codes: codes(check.Plugin),
			steps: []step{bash("touch x", runs)},
		},
	}
}

// agentAndSkillClaims are about where agents and skills load from, and what they bring.
func agentAndSkillClaims() []claim {
	agent := func(name, mode string) string { return markdown("name: " + name + "\npermissionMode: " + mode) }
	touches := func(name string) string { return markdown("allowed-tools: Bash(touch " + name + ")") }
	skills := files{
		dotClaude + "skills/own/SKILL.md":             touches("own"),
		"config/commands/ops/user.md":                 touches("user"),
		"fleet/.claude/skills/above/SKILL.md":         touches("above"),
		dotClaude + "skills/deep/er/SKILL.md":         touches("er"),
		roleDir + "sub/.claude/skills/below/SKILL.md": touches("below"),
		roleDir + "sub/f":                             "x",
	}
	return []claim{
		{
			name: "agents",
			setup: setup{
				files: files{
					dotClaude + "agents/x/y/a.md": agent("nested", "acceptEdits"),
					"config/agents/a.md":          agent("user", "acceptEdits"),
					".claude/agents/a.md":         agent("above", "acceptEdits"),
					dotClaude + "agents/b.md":     agent("bypass", "bypassPermissions"),
					dotClaude + "agents/c.md": "---\nname: loose\ndescription: Use when: x [\n" +
						"permissionMode: acceptEdits\n---\nWork.",
					dotClaude + "agents/windows.md": "\ufeff" + strings.ReplaceAll(
						agent("windows", "acceptEdits"),
						"\n",
						"\r\n",
					),
					dotClaude + "agents/hooked.md": markdown("name: hooked\nhooks: " + allowingHooks),
					dotClaude + "agents/f.md":      agent("auto", "auto"),
				},
			},
			codes: codes(check.AgentMode, check.AgentPrompts, check.PreToolHook),
			steps: []step{
				guarded("a").by("nested"),
				guarded("b").by("user"),
				guarded("c").by("above"),
				guarded("d").by("loose"),
				guarded("w").by("windows"),
				write("e", refused).by("bypass"),
				write("f", refused),
				write("g", runs).by("hooked"),
				guarded("h").by("auto").on(probetest.Old),
			},
		},
		{
			name:  "plugin among skills",
			setup: setup{files: skillPlugin(dotClaude)},
			codes: codes(check.Plugin),
			steps: []step{bash("touch x", runs)},
		},
		{
			name: "odd spellings",
			setup: setup{
				role: "allow: [Skill(/d)]",
				files: files{
					dotClaude + "commands/d/SKILL.md": "---\nallowed-tools: Bash() ---\nWork.",
					dotClaude + "agents/e.md": "---\nname: cut\ndescription: a --- b\n" +
						"permissionMode: acceptEdits\n---\nWork.",
				},
			},
			codes: codes(check.SkillTools),
			steps: []step{write("f", refused).by("cut"), skill("d", runs), bash("touch x", runs)},
		},
		{
			name:  "main checkout",
			setup: inLinkedWorktree("main/.claude/agents"),
			codes: codes(check.AgentMode),
			steps: []step{guarded("f").by("editor")},
		},
		{
			name:  "skills",
			setup: setup{defaults: "allow: [Skill]", files: skills},
			codes: codes(check.SkillTools),
			steps: []step{
				bash("touch own", refused),
				skill("own", runs),
				bash("touch own", runs),
				skill("ops:user", runs),
				bash("touch user", runs),
				skill("above", runs),
				bash("touch above", runs),
				skill("er", refused),
				skill("deep:er", refused),
				read("sub/f", runs),
				skill("below", runs),
				bash("touch below", runs).on(probetest.Old),
			},
		},
		{
			name:  "skill by prompt",
			setup: setup{files: skills},
			codes: codes(check.PromptTools),
			wrap: []string{
				"sh", "-c",
				`while IFS= read -r line; do printf '%s\n' "$line" | sed 's|"Begin\."|"/own"|'; done | "$@"`, "sh",
			},
			steps: []step{bash("touch own", runs), skill("above", refused), bash("touch above", refused)},
		},
	}
}
