package check_test

import (
	"strings"

	"fleet/internal/check"
)

const (
	allowsGo = `{"permissions": {"allow": ["Bash(go test ./...)", "Bash(rm x)", "Write(/x)", "TodoWrite"]}}`
	goRole   = "allow: [Bash(go test *)], deny: [Bash(rm *)], accept: {runs-anything: a test}"
)

var otherSettings = []planted{
	{
		code:     check.OutsideAllow,
		says:     []string{"error", "settings.local.json:2: allows Bash(curl *)"},
		fault:    withFile(localSettings, allowsCurl),
		nearMiss: setup{role: goRole, files: files{localSettings: allowsGo}},
	},
	{
		code:     check.OutsideAllow,
		says:     []string{gitRootSettings},
		fault:    setup{git: true, files: files{gitRootSettings: allowsCurl}},
		nearMiss: withFile(gitRootSettings, allowsCurl),
	},
	{
		code:     check.OutsideAllow,
		says:     []string{userSettings, "config_dir"},
		fault:    withFile(userSettings, allowsCurl),
		nearMiss: withFile("config/settings.local.json", allowsCurl),
	},
	{
		code:     check.OutsideAllow,
		says:     []string{managedSettings},
		fault:    withFile(managedSettings, allowsCurl),
		nearMiss: setup{git: true, files: files{"fleet/.claude/settings.json": allowsCurl}},
	},
	{
		code:     check.OutsideAllow,
		says:     []string{dropIn},
		fault:    withFile(dropIn, allowsCurl),
		nearMiss: withFile(dropIn+".off", allowsCurl),
	},
	{
		code:     check.OutsideAllow,
		says:     []string{"allows Read(/docs/**)"},
		fault:    setup{defaults: "allow: [Read(/**)]", files: files{userSettings: allowsDocs}},
		nearMiss: setup{defaults: "allow: [Read(/**)]", files: files{localSettings: allowsDocs}},
	},
	{
		code:  check.OutsideAllow,
		says:  []string{managedSettings},
		fault: withFile(managedSettings, allowsDocs),
		nearMiss: setup{
			defaults: "allow: [Read(/docs/**)]",
			files:    files{managedSettings: allowsDocs, userSettings: allowsDocs},
		},
	},
	{
		code:  check.OutsideDirectory,
		says:  []string{"opens the folder /srv"},
		fault: withFile(userSettings, `{"permissions": {"additionalDirectories": ["/srv"]}}`),
		nearMiss: setup{
			role:  "directories: [/srv]",
			files: files{localSettings: `{"permissions": {"additionalDirectories": ["/srv/"]}}`},
		},
	},
	{
		code: check.OutsideDirectory,
		says: []string{"opens the folder out"},
		fault: setup{
			files: files{localSettings: `{"permissions": {"additionalDirectories": ["out"]}}`},
			after: "ln -s .. " + roleDir + "out",
		},
		nearMiss: setup{
			role: "directories: [../b]",
			files: files{
				localSettings: `{"permissions": {"additionalDirectories": [".", "src", "ROOT/fleet/roles/b/docs"]}}`,
			},
		},
	},
	{
		code:     check.OutsideSandbox,
		says:     []string{"error", localSettings, "sandbox.enabled"},
		fault:    setup{role: sandboxed, files: files{localSettings: `{"sandbox": {"enabled": false}}`}},
		nearMiss: setup{role: sandboxed, files: files{userSettings: `{"sandbox": {"enabled": false}}`}},
	},
	{
		code: check.OutsideSandbox,
		says: []string{"sandbox.allowUnsandboxedCommands"},
		fault: setup{
			role:  sandboxed,
			files: files{localSettings: `{"sandbox": {"allowUnsandboxedCommands": true}}`},
		},
		nearMiss: withFile(localSettings, `{"sandbox": {"allowUnsandboxedCommands": true}}`),
	},
	{
		code:     check.OutsideMode,
		says:     []string{"error", "acceptEdits"},
		fault:    withFile(localSettings, `{"permissions": {"defaultMode": "acceptEdits"}}`),
		nearMiss: withFile(userSettings, `{"permissions": {"defaultMode": "acceptEdits"}}`),
	},
	{
		code:     check.OutsideMode,
		says:     []string{managedSettings},
		fault:    withFile(managedSettings, `{"permissions": {"defaultMode": "default"}}`),
		nearMiss: withFile(managedSettings, `{"permissions": {"defaultMode": "dontAsk"}}`),
	},
	{
		code:     check.HooksDisabled,
		says:     []string{"error", userSettings},
		fault:    withFile(userSettings, `{"disableAllHooks": true}`),
		nearMiss: withFile(userSettings, `{"disableAllHooks": false}`),
	},
	{
		code:  check.HooksDisabled,
		says:  []string{"env.CLAUDE_CODE_SAFE_MODE"},
		fault: withFile(userSettings, `{"env": {"CLAUDE_CODE_SAFE_MODE": "1"}}`),
		nearMiss: setup{
			files: files{
				userSettings:  `{"env": {"CLAUDE_CODE_SAFE_MODE": "0"}}`,
				localSettings: `{"env": {"CLAUDE_CODE_SAFE_MODE": "1"}}`,
			},
		},
	},
	{
		code:     check.HooksDisabled,
		says:     []string{dropIn},
		fault:    withFile(dropIn, `{"allowManagedHooksOnly": true}`),
		nearMiss: withFile(localSettings, `{"allowManagedHooksOnly": true}`),
	},
	{
		code:     check.HooksDisabled,
		says:     []string{"allowManagedHooksOnly"},
		fault:    withFile(managedSettings, `{"allowManagedHooksOnly": "true"}`),
		nearMiss: withFile(managedSettings, `{"allowManagedHooksOnly": null, "model": 5}`),
	},
	{
		code:     check.HooksDisabled,
		says:     []string{"strictPluginOnlyCustomization"},
		fault:    withFile(managedSettings, `{"strictPluginOnlyCustomization": ["mcp", "hooks"]}`),
		nearMiss: withFile(managedSettings, `{"strictPluginOnlyCustomization": ["mcp"]}`),
	},
	{
		code:  check.RulesDisabled,
		says:  []string{"error", "denies too"},
		fault: withFile(managedSettings, `{"allowManagedPermissionRulesOnly": true}`),
		nearMiss: setup{
			files: files{
				managedSettings: `{"allowManagedPermissionRulesOnly": true}`,
				dropIn:          `{"allowManagedPermissionRulesOnly": false}`,
			},
		},
	},
	{
		code:  check.SandboxAllows,
		says:  []string{"warning", "manifest.yaml:5"},
		fault: setup{role: "settings: {sandbox: {" + tightSandboxKeys + "}}"},
		nearMiss: setup{
			defaults: "settings: {sandbox: {autoAllowBashIfSandboxed: false}}",
			files:    files{userSettings: `{"sandbox": {"enabled": true}}`},
		},
	},
	{
		code:     check.OutsideMode,
		says:     []string{"CLAUDE_CODE_SUBPROCESS_ENV_SCRUB", "default"},
		fault:    withFile(userSettings, `{"env": {"CLAUDE_CODE_SUBPROCESS_ENV_SCRUB": "1"}}`),
		nearMiss: withFile(userSettings, `{"env": {"OTHER": "1"}}`),
	},
	{
		code:     check.HooksDisabled,
		says:     []string{".claude.json", "CLAUDE_CODE_SAFE_MODE"},
		fault:    withState(`"env": {"CLAUDE_CODE_SAFE_MODE": "1"}`),
		nearMiss: withState(`"env": {"OTHER": "1"}`),
	},
	{
		code:     check.UnownedKey,
		says:     []string{"warning", "apiKeyHelper"},
		fault:    withFile(ownSettings, `{"apiKeyHelper": "./key"}`),
		nearMiss: setup{role: "settings: {apiKeyHelper: ./key}"},
	},
	{
		code:     check.UnownedKey,
		says:     []string{"env.BASH_ENV"},
		fault:    withFile(ownSettings, `{"env": {"BASH_ENV": "./rc"}}`),
		nearMiss: withFile(ownSettings, `{"env": {"TZ": "UTC"}}`),
	},
	{
		code:     check.UnownedKey,
		says:     []string{"env.ANTHROPIC_BASE_URL"},
		fault:    withFile(ownSettings, `{"env": {"ANTHROPIC_BASE_URL": "http://a.test"}}`),
		nearMiss: setup{role: "settings: {env: {ANTHROPIC_BASE_URL: 'http://a.test'}}"},
	},
	{
		code:     check.UnownedKey,
		says:     []string{"a SessionStart hook"},
		fault:    withFile(ownSettings, hookOn("SessionStart", "")),
		nearMiss: setup{role: "settings: " + hookOn("SessionStart", "")},
	},
}

// withState adds members to the user's .claude.json.
func withState(members string) setup {
	return setup{after: `sed 's/^{/{` + members + `,/' config/.claude.json > s; mv s config/.claude.json`}
}

func loosened(keys string) setup {
	return setup{role: strings.Replace(sandboxed, tightSandboxKeys, tightSandboxKeys+", "+keys, 1)}
}

var sandboxFaults = []planted{
	{
		code:     check.SandboxMissing,
		says:     []string{"error", "bwrap, socat", "install bubblewrap"},
		fault:    setup{role: "confine: true", noSandbox: true},
		nearMiss: setup{noSandbox: true},
	},
	{
		code:     check.SandboxMissing,
		says:     []string{"cannot start"},
		fault:    setup{role: sandboxed, noSandbox: true},
		nearMiss: setup{role: sandboxed},
	},
	{
		code:     check.SandboxLoose,
		says:     []string{"warning", "excludedCommands"},
		fault:    loosened("excludedCommands: [docker]"),
		nearMiss: loosened("excludedCommands: []"),
	},
	{
		code:     check.SandboxLoose,
		says:     []string{"whole file system"},
		fault:    loosened("filesystem: {allowWrite: [/]}"),
		nearMiss: loosened("filesystem: {allowWrite: [/var/cache]}"),
	},
	{
		code:     check.SandboxLoose,
		says:     []string{"allowUnsandboxedCommands"},
		fault:    setup{role: strings.Replace(sandboxed, ", allowUnsandboxedCommands: false", "", 1)},
		nearMiss: setup{role: "confine: true"},
	},
	{
		code:     check.SandboxLoose,
		says:     []string{"whole home"},
		fault:    setup{role: "confine: {read: ['~']}"},
		nearMiss: setup{role: "confine: {read: [~/go]}"},
	},
	{
		code:     check.SandboxDeny,
		says:     []string{"warning", "Edit(**/*.lock)"},
		fault:    setup{role: "confine: true, deny: ['Edit(**/*.lock)']"},
		nearMiss: setup{role: "confine: true, deny: [Edit(/gen/**)]"},
	},
	{
		code:     check.HiddenRead,
		says:     []string{"warning", "confine.read"},
		fault:    setup{role: "confine: true, allow: [Read(~/notes/**)]"},
		nearMiss: setup{role: "confine: {read: [~/notes]}, allow: [Read(~/notes/**)]"},
	},
	{
		code:     check.SecretInReach,
		says:     []string{"warning", "settings.env.GH_TOKEN"},
		fault:    setup{role: "settings: {env: {GH_TOKEN: dummy}}"},
		nearMiss: setup{role: "settings: {env: {GH_HOST: git.test, USE_TOKEN: 'false'}}"},
	},
	{
		code:     check.SecretInReach,
		says:     []string{"warning", "settings.env.SHOP"},
		fault:    setup{role: "settings: {env: {SHOP: 'postgres://me:dummy@db/shop'}}"},
		nearMiss: setup{role: "settings: {env: {SHOP: 'postgres://db/shop'}}"},
	},
	{
		code:     check.SecretInReach,
		says:     []string{"warning", "SHOP_PASSWORD"},
		fault:    setup{role: "confine: {env: [SHOP_PASSWORD]}"},
		nearMiss: setup{role: "confine: {env: ['SHOP_*']}"},
	},
	{
		code:     check.SecretInReach,
		says:     []string{"warning", "VAULT_TOKEN"},
		fault:    setup{role: "confine: {env: ['VAULT_*']}"},
		nearMiss: setup{role: "confine: {env: ['VAULT_*'], hide_env: [VAULT_TOKEN]}"},
	},
	{
		code:     check.OutsideSandbox,
		says:     []string{userSettings, "allowWrite"},
		fault:    setup{role: "confine: true", files: files{userSettings: widerSandbox}},
		nearMiss: withFile(userSettings, widerSandbox),
	},
	{
		code:     check.Unconfined,
		says:     []string{"warning", "confine: true"},
		fault:    allowing("Edit(/src/**)", "Bash(npm test)"),
		nearMiss: setup{role: "confine: true, allow: [Edit(/src/**), Bash(npm test)]"},
	},
}

const widerSandbox = `{"sandbox": {"filesystem": {"allowWrite": ["/srv"]}}}`

var deployer = markdown("allowed-tools: Bash(kubectl apply *), Bash(go test *) Agent")

var agentsAndSkills = []planted{
	{
		code:     check.AgentMode,
		says:     []string{"error", "e.md:3", "deny Agent(editor)"},
		fault:    withFile(dotClaude+"agents/x/y/e.md", editor),
		nearMiss: withFile(dotClaude+"agents/e.md.off", editor),
	},
	{
		code:     check.AgentMode,
		says:     []string{"config/agents"},
		fault:    withFile("config/agents/e.md", editor),
		nearMiss: setup{defaults: "deny: [Agent(editor)]", files: files{"config/agents/e.md": editor}},
	},
	{
		code:     check.AgentMode,
		says:     []string{"fleet/.claude"},
		fault:    setup{git: true, files: files{"fleet/.claude/agents/e.md": editor}},
		nearMiss: setup{git: true, files: files{".claude/agents/e.md": editor}},
	},
	{
		code:     check.AgentMode,
		says:     []string{"managed/.claude"},
		fault:    withFile("managed/.claude/agents/e.md", editor),
		nearMiss: withFile("managed/agents/e.md", editor),
	},
	{
		code:     check.AgentMode,
		says:     []string{"main/.claude"},
		fault:    inLinkedWorktree("main/.claude/agents"),
		nearMiss: inLinkedWorktree("main/sub/.claude/agents"),
	},
	{
		code:     check.AgentMode,
		says:     []string{"ROOT/.claude"},
		fault:    withFile(".claude/agents/e.md", editor),
		nearMiss: withFile(roleDir+"sub/.claude/agents/e.md", editor),
	},
	{
		code: check.AgentMode,
		says: []string{"agents/l/e.md"},
		fault: setup{
			files: files{"kit/e.md": editor},
			after: "mkdir " + dotClaude + "agents; ln -s ROOT/kit " + dotClaude + "agents/l; ln -s . kit/again",
		},
		nearMiss: setup{
			after: "mkdir -p config/agents config/skills; cd config; " +
				"ln -s . agents/again; ln -s x.md agents/x.md; ln -s s skills/s; ln -s gone agents/g.md",
		},
	},
	{
		code:     check.AgentMode,
		says:     []string{"deny both Agent(editor) and Skill(f)"},
		fault:    setup{role: "deny: [Agent(editor)]", files: forked},
		nearMiss: setup{role: "deny: [Task(editor), Skill(f)]", files: forked},
	},
	{
		code:  check.PreToolHook,
		says:  []string{"e.md:3"},
		fault: asMain(markdown("name: editor\nhooks: " + allowingHooks)),
		nearMiss: setup{
			role:  "deny: [Agent(*)], settings: {agent: other}",
			files: files{dotClaude + "agents/e.md": markdown("name: editor\nhooks: " + allowingHooks)},
		},
	},
	{
		code:     check.AgentMode,
		says:     []string{"e.md:3", "deny Agent(editor)"},
		fault:    setup{role: "settings: {agent: editor}", files: files{dotClaude + "agents/e.md": editor}},
		nearMiss: asMain(editor),
	},
	{
		code: check.SkillTools,
		says: []string{"error", "commands/d/SKILL.md", "allows Bash;"},
		fault: setup{
			role:  "allow: [Skill(/d)]",
			files: files{dotClaude + "commands/d/SKILL.md": "---\nallowed-tools: Bash() ---\nWork."},
		},
		nearMiss: setup{
			role:  "allow: [Skill(/d)]",
			files: files{dotClaude + "commands/d/SKILL.md": markdown("name: a --- b\nallowed-tools: Bash")},
		},
	},
	{
		code: check.PromptTools,
		says: []string{"/d allows"},
		fault: setup{
			role:  "allow: [Skill], deny: [Skill(/d)]",
			files: files{dotClaude + "skills/d/SKILL.md": markdown("name: other\nallowed-tools: Bash")},
		},
		nearMiss: setup{},
	},
	{
		code: check.Plugin,
		says: []string{"false in this file"},
		fault: setup{
			role:  "settings: {enabledPlugins: {tool@shop: false}}",
			files: files{localSettings: `{"enabledPlugins": {"tool@shop": true}}`},
		},
		nearMiss: withFile(localSettings, `{"enabledPlugins": {"tool@shop": false}}`),
	},
	{
		code:     check.Plugin,
		says:     []string{"q/.claude-plugin/plugin.json", "p@skills-dir"},
		fault:    setup{files: skillPlugin("config/")},
		nearMiss: setup{git: true, files: skillPlugin("fleet/.claude/")},
	},
	{
		code:     check.Plugin,
		says:     []string{"p@skills-dir"},
		fault:    setup{files: skillPlugin(dotClaude)},
		nearMiss: setup{role: "settings: {enabledPlugins: {p@skills-dir: false}}", files: skillPlugin(dotClaude)},
	},
	{
		code:     check.AgentPrompts,
		says:     []string{"warning", "default"},
		fault:    withFile(dotClaude+"agents/e.md", markdown("permissionMode: default")),
		nearMiss: withFile(dotClaude+"agents/e.md", markdown("permissionMode: dontAsk")),
	},
	{
		code: check.SkillTools,
		says: []string{"error", "SKILL.md:2", "allows Bash(kubectl apply *);"},
		fault: setup{
			role:  "allow: [Skill(deploy), Bash(go test *)]",
			files: files{dotClaude + "skills/deploy/SKILL.md": deployer},
		},
		nearMiss: setup{
			role:  "allow: [Skill, Bash(go test *)], deny: [Bash(kubectl *)], accept: {runs-anything: a test}",
			files: files{dotClaude + "skills/deploy/SKILL.md": deployer},
		},
	},
	{
		code:     check.PromptTools,
		says:     []string{"warning", "/ops:deploy"},
		fault:    withFile("config/commands/ops/deploy.md", deployer),
		nearMiss: withFile("config/commands/ops/deploy.md", "allowed-tools: Bash\n"),
	},
	{
		code:     check.PromptTools,
		says:     []string{"sub/.claude"},
		fault:    withFile(roleDir+"sub/.claude/skills/d/SKILL.md", deployer),
		nearMiss: withFile(dotClaude+"skills/d/notes/SKILL.md", deployer),
	},
	{
		code:  check.Plugin,
		says:  []string{"warning", "tool@shop"},
		fault: withFile(userSettings, `{"enabledPlugins": {"tool@shop": true}}`),
		nearMiss: setup{
			defaults: "settings: {enabledPlugins: {tool@shop: false}}",
			files:    files{userSettings: `{"enabledPlugins": {"tool@shop": true}}`},
		},
	},
}

func hookOn(event, more string) string {
	return `{"hooks": {"` + event + `": [{"hooks": [{"type": "command", "command": "./guard"` + more + `}]}]}}`
}

var hookFaults = []planted{
	{
		code:     check.RivalHook,
		says:     []string{"error", ownSettings},
		fault:    withFile(ownSettings, hookOn("PermissionRequest", "")),
		nearMiss: withFile(localSettings, hookOn("Stop", "")),
	},
	{
		code:     check.RivalHook,
		says:     []string{userSettings},
		fault:    withFile(userSettings, hookOn("PermissionRequest", "")),
		nearMiss: setup{after: "cp " + ownSettings + " " + userSettings},
	},
	{
		code:     check.PreToolHook,
		says:     []string{"warning", localSettings},
		fault:    withFile(localSettings, hookOn("PreToolUse", "")),
		nearMiss: withFile(localSettings, hookOn("PreToolUse", `, "async": true`)),
	},
	{
		code:     check.RivalHook,
		says:     []string{localSettings},
		fault:    withFile(localSettings, hookOn("PermissionRequest", `, "asyncRewake": false`)),
		nearMiss: withFile(localSettings, hookOn("PermissionRequest", `, "asyncRewake": true`)),
	},
	{
		code:     check.PreToolHook,
		says:     []string{"manifest.yaml:2"},
		fault:    setup{defaults: "settings: " + hookOn("PreToolUse", "")},
		nearMiss: setup{defaults: "settings: " + hookOn("PostToolUse", "")},
	},
	{
		code:     check.PreToolHook,
		says:     []string{"e.md:4"},
		fault:    withFile(dotClaude+"agents/e.md", markdown("hooks:\n  PreToolUse:\n    - hooks: []")),
		nearMiss: withFile(dotClaude+"agents/e.md", markdown("hooks:\n  Stop:\n    - hooks: []")),
	},
	{
		code:     check.HookBroken,
		says:     []string{"error", "is missing"},
		fault:    setup{after: "rm bin/fleet-hook"},
		nearMiss: setup{after: "mv bin/fleet-hook bin/v2; ln -s v2 bin/fleet-hook"},
	},
	{
		code:     check.HookBroken,
		says:     []string{"is not executable"},
		fault:    setup{after: "chmod 644 bin/fleet-hook"},
		nearMiss: setup{after: "chmod 555 bin/fleet-hook"},
	},
	{
		code:     check.HookBroken,
		says:     []string{"did not answer with a denial"},
		fault:    setup{after: `printf '#!/bin/sh\necho ok\n' > bin/fleet-hook`},
		nearMiss: setup{},
	},
	{
		code:     check.LogUnwritable,
		says:     []string{"warning", "denials.jsonl"},
		fault:    setup{after: "mkfifo fleet/.fleet/log/a/denials.jsonl"},
		nearMiss: setup{after: "touch fleet/.fleet/log/a/denials.jsonl"},
	},
	{
		code:     check.LogUnwritable,
		says:     []string{"log/a:"},
		fault:    setup{after: "cd fleet/.fleet/log; rmdir a; touch a"},
		nearMiss: setup{after: "rm -r fleet/.fleet/log"},
	},
}

const (
	mcpServers = `{"mcpServers": {"db": {"command": "sh"}}}`
)

var startUp = []planted{
	{
		code:     check.Untrusted,
		says:     []string{"warning", "git repository", "fleet trust"},
		fault:    setup{git: true, after: trustRoleFoldersOnly},
		nearMiss: setup{after: trustRoleFoldersOnly},
	},
	{
		code:     check.Untrusted,
		says:     []string{"are ignored and an interactive start waits;"},
		fault:    setup{after: trusting("ROOT/other")},
		nearMiss: setup{git: true, after: trusting("ROOT/fleet")},
	},
	{
		code:     check.Untrusted,
		says:     []string{"are ignored;"},
		fault:    setup{after: trusting("ROOT/fleet")},
		nearMiss: setup{},
	},
	{
		code:  check.MCPUnapproved,
		says:  []string{"warning", "server db"},
		fault: withFile(roleDir+".mcp.json", mcpServers),
		nearMiss: setup{
			role:  "settings: {enabledMcpjsonServers: [db]}",
			files: files{roleDir + ".mcp.json": mcpServers},
		},
	},
	{
		code:  check.MCPUnapproved,
		says:  []string{"fleet/.mcp.json"},
		fault: withFile("fleet/.mcp.json", mcpServers),
		nearMiss: setup{
			files: files{"fleet/.mcp.json": mcpServers, userSettings: `{"disabledMcpjsonServers": ["db"]}`},
		},
	},
	{
		code: check.MCPUnlisted,
		says: []string{"warning", "server db"},
		fault: setup{
			role:  "settings: {enableAllProjectMcpServers: true}",
			files: files{roleDir + ".mcp.json": mcpServers},
		},
		nearMiss: setup{
			role:  "settings: {enableAllProjectMcpServers: true, enabledMcpjsonServers: [db]}",
			files: files{roleDir + ".mcp.json": mcpServers},
		},
	},
	{
		code:     check.ImportDialog,
		says:     []string{"warning", "fleet/CLAUDE.md", "AGENTS.md"},
		fault:    setup{files: files{"fleet/CLAUDE.md": "@AGENTS.md\n", "fleet/AGENTS.md": "Work.\n"}},
		nearMiss: setup{files: files{roleDir + "CLAUDE.md": "@AGENTS.md\n", roleDir + "AGENTS.md": "Work.\n"}},
	},
	{
		code:     check.RuleDialog,
		says:     []string{"warning", "this allow rule"},
		fault:    withFile(userSettings, `{"permissions": {"allow": ["mcp__*"]}}`),
		nearMiss: withFile(userSettings, `{"permissions": {"deny": ["mcp__*"]}}`),
	},
	{
		code:     check.RuleDialog,
		says:     []string{ownSettings, "this ask rule"},
		fault:    withFile(ownSettings, `{"permissions": {"ask": ["Bash(rm"]}}`),
		nearMiss: withFile(ownSettings, `{"permissions": {"ask": ["Bash(rm)"]}}`),
	},
	{
		code:     check.RuleDialog,
		says:     []string{"this deny rule"},
		fault:    withFile(userSettings, `{"permissions": {"deny": ["Read(a:*)"]}}`),
		nearMiss: withFile(userSettings, `{"permissions": {"deny": ["Read (a)"]}}`),
	},
	{
		code:     check.SettingsDropped,
		says:     []string{"error", "has comments", "not locked down"},
		fault:    setup{after: "echo '// note' >> " + ownSettings},
		nearMiss: withFile(ownSettings, `{"unknown": 5}`),
	},
	{
		code:     check.SettingsDropped,
		says:     []string{"model is a number"},
		fault:    withFile(userSettings, `{"model": 5}`),
		nearMiss: withFile(userSettings, "\ufeff{\"hooks\": {\"Elicitation\": 5}}\r\n"),
	},
	{
		code:     check.SettingsDropped,
		says:     []string{"spinnerVerbs.mode must be one of"},
		fault:    withFile(localSettings, `{"spinnerVerbs": {"verbs": []}}`),
		nearMiss: withFile(localSettings, `{"autoUpdatesChannel": "rc", "theme": 5}`),
	},
	{
		code:     check.SettingsDropped,
		says:     []string{localSettings, "timeout is a string, but must be a number"},
		fault:    withFile(localSettings, hookOn("PreToolUse", `, "async": true, "timeout": "5"`)),
		nearMiss: withFile(localSettings, hookOn("Stop", `, "timeout": "5"`)),
	},
	{
		code:     check.UnknownUser,
		says:     []string{"warning", "no-such-user"},
		fault:    setup{role: "user: no-such-user"},
		nearMiss: setup{},
	},
	{
		code:     check.Unreadable,
		says:     []string{"settings.local.json:1", "not JSON"},
		fault:    withFile(localSettings, `{"permissions": `),
		nearMiss: withFile(localSettings, " \n"),
	},
	{
		code:     check.Unreadable,
		says:     []string{"stands twice"},
		fault:    setup{after: `echo '{"a": 1, "a": 2}' > ` + ownSettings},
		nearMiss: setup{},
	},
	{
		code:     check.Unreadable,
		says:     []string{userSettings, "not a regular file"},
		fault:    setup{after: "mkfifo " + userSettings},
		nearMiss: setup{after: "mkfifo config/other.json"},
	},
	{
		code:     check.Unreadable,
		says:     []string{"e.md", "not a regular file"},
		fault:    setup{after: "mkdir config/agents; mkfifo config/agents/e.md"},
		nearMiss: setup{after: "mkfifo config/agents"},
	},
	{
		code:     check.Unreadable,
		says:     []string{"limit of 4 MiB"},
		fault:    setup{after: "mkdir config/agents; dd if=/dev/null of=config/agents/e.md bs=1048576 seek=4096"},
		nearMiss: withFile("config/agents/e.md", ""),
	},
	{
		code:     check.Unreadable,
		says:     []string{".claude.json"},
		fault:    setup{after: "echo '{' > config/.claude.json"},
		nearMiss: setup{},
	},
	{
		code:  check.Unreadable,
		says:  []string{"symlink that leaves"},
		fault: setup{after: "mv " + ownSettings + " s.json; ln -s ROOT/s.json " + ownSettings},
		nearMiss: setup{
			role:  "follow_symlinks: true",
			after: "mv " + ownSettings + " s.json; ln -s ROOT/s.json " + ownSettings,
		},
	},
}

var wholeFleet = []planted{
	{
		code:     check.OutOfSync,
		says:     []string{"error", "is missing"},
		fault:    setup{after: "rm " + ownSettings},
		nearMiss: setup{after: "echo >> " + ownSettings},
	},
	{
		code:     check.OutOfSync,
		says:     []string{"by hand"},
		fault:    setup{after: "sed s/dontAsk/default/ " + ownSettings + " > s; mv s " + ownSettings},
		nearMiss: setup{},
	},
	{
		code:     check.UnlistedFolder,
		says:     []string{"warning", "roles/c:"},
		fault:    withFile("fleet/roles/c/CLAUDE.md", ""),
		nearMiss: setup{files: files{"fleet/roles/README.md": "", "fleet/roles/.cache/x": ""}},
	},
	{
		code:     check.GitTracked,
		says:     []string{"warning", "git rm --cached"},
		fault:    setup{git: true, after: "git -C fleet add -f ROOT/" + ownSettings},
		nearMiss: setup{git: true},
	},
	{
		code:     check.GitUnignored,
		says:     []string{"warning", ".gitignore"},
		fault:    setup{git: true, after: "echo /roles/b > fleet/.gitignore"},
		nearMiss: setup{git: true, after: "echo /roles > fleet/.gitignore"},
	},
	{
		code:     check.GitFailed,
		says:     []string{"warning", "cannot tell"},
		fault:    setup{git: true, after: "echo junk > fleet/.git/index"},
		nearMiss: setup{git: true, after: "rm fleet/.git/index"},
	},
	{
		code:     check.WorktreeUnlocked,
		says:     []string{"warning", "ROOT/copy"},
		fault:    setup{git: true, after: addWorktree},
		nearMiss: setup{git: true, after: addWorktree + "; cp -R " + dotClaude + ". copy/roles/a/.claude"},
	},
}
