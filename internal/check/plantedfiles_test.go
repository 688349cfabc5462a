package check_test

import (
	"strings"

	"fleet/internal/check"
)

const (
	allowsCurl = "{\n\"permissions\": {\"allow\": [\"Bash(curl *)\"]}}"
	allowsGo   = `{"permissions": {"allow": ["Bash(go test ./...)", "Bash(rm x)", "Write(/x)", "TodoWrite"]}}`
	allowsDocs = `{"permissions": {"allow": ["Read(/docs/**)"]}}`
	tight      = "enabled: true, failIfUnavailable: true, allowUnsandboxedCommands: false"
	sandboxed  = "settings: {sandbox: {" + tight + ", autoAllowBashIfSandboxed: false}}"
	goRole     = "allow: [Bash(go test *)], deny: [Bash(rm *)], accept: {runs-anything: a test}"
)

var otherSettings = []planted{
	{check.OutsideAllow, "error|settings.local.json:2: allows Bash(curl *)", with(local, allowsCurl), setup{role: goRole, files: files{local: allowsGo}}},
	{check.OutsideAllow, rootLocal, setup{git: true, files: files{rootLocal: allowsCurl}}, with(rootLocal, allowsCurl)},
	{check.OutsideAllow, user + "|config_dir", with(user, allowsCurl), with("config/settings.local.json", allowsCurl)},
	{check.OutsideAllow, managed, with(managed, allowsCurl), setup{git: true, files: files{"fleet/.claude/settings.json": allowsCurl}}},
	{check.OutsideAllow, dropIn, with(dropIn, allowsCurl), with(dropIn+".off", allowsCurl)},
	{
		check.OutsideAllow, "allows Read(/docs/**)",
		setup{defaults: "allow: [Read(/**)]", files: files{user: allowsDocs}},
		setup{defaults: "allow: [Read(/**)]", files: files{local: allowsDocs}},
	},
	{
		check.OutsideAllow, managed,
		with(managed, allowsDocs),
		setup{defaults: "allow: [Read(/docs/**)]", files: files{managed: allowsDocs, user: allowsDocs}},
	},
	{
		check.OutsideDirectory, "opens the folder /srv", with(user, `{"permissions": {"additionalDirectories": ["/srv"]}}`),
		setup{role: "directories: [/srv]", files: files{local: `{"permissions": {"additionalDirectories": ["/srv/"]}}`}},
	},
	{
		check.OutsideDirectory, "opens the folder out",
		setup{files: files{local: `{"permissions": {"additionalDirectories": ["out"]}}`}, after: "ln -s .. " + roleDir + "out"},
		setup{role: "directories: [../b]", files: files{local: `{"permissions": {"additionalDirectories": [".", "src", "ROOT/fleet/roles/b/docs"]}}`}},
	},
	{
		check.OutsideSandbox, "error|" + local + "|sandbox.enabled",
		setup{role: sandboxed, files: files{local: `{"sandbox": {"enabled": false}}`}},
		setup{role: sandboxed, files: files{user: `{"sandbox": {"enabled": false}}`}},
	},
	{
		check.OutsideSandbox, "sandbox.allowUnsandboxedCommands",
		setup{role: sandboxed, files: files{local: `{"sandbox": {"allowUnsandboxedCommands": true}}`}},
		with(local, `{"sandbox": {"allowUnsandboxedCommands": true}}`),
	},
	{check.OutsideMode, "error|acceptEdits", with(local, `{"permissions": {"defaultMode": "acceptEdits"}}`), with(user, `{"permissions": {"defaultMode": "acceptEdits"}}`)},
	{check.OutsideMode, managed, with(managed, `{"permissions": {"defaultMode": "default"}}`), with(managed, `{"permissions": {"defaultMode": "dontAsk"}}`)},
	{check.HooksDisabled, "error|" + user, with(user, `{"disableAllHooks": true}`), with(user, `{"disableAllHooks": false}`)},
	{
		check.HooksDisabled, "env.CLAUDE_CODE_SAFE_MODE", with(user, `{"env": {"CLAUDE_CODE_SAFE_MODE": "1"}}`),
		setup{files: files{user: `{"env": {"CLAUDE_CODE_SAFE_MODE": "0"}}`, local: `{"env": {"CLAUDE_CODE_SAFE_MODE": "1"}}`}},
	},
	{check.HooksDisabled, dropIn, with(dropIn, `{"allowManagedHooksOnly": true}`), with(local, `{"allowManagedHooksOnly": true}`)},
	{check.HooksDisabled, "allowManagedHooksOnly", with(managed, `{"allowManagedHooksOnly": "true"}`), with(managed, `{"allowManagedHooksOnly": null, "model": 5}`)},
	{
		check.HooksDisabled, "strictPluginOnlyCustomization",
		with(managed, `{"strictPluginOnlyCustomization": ["mcp", "hooks"]}`), with(managed, `{"strictPluginOnlyCustomization": ["mcp"]}`),
	},
	{
		check.RulesDisabled, "error|denies too", with(managed, `{"allowManagedPermissionRulesOnly": true}`),
		setup{files: files{managed: `{"allowManagedPermissionRulesOnly": true}`, dropIn: `{"allowManagedPermissionRulesOnly": false}`}},
	},
	{
		check.SandboxAllows, "warning|manifest.yaml:5",
		setup{role: "settings: {sandbox: {" + tight + "}}"},
		setup{defaults: "settings: {sandbox: {autoAllowBashIfSandboxed: false}}", files: files{user: `{"sandbox": {"enabled": true}}`}},
	},
	{check.OutsideMode, "CLAUDE_CODE_SUBPROCESS_ENV_SCRUB|default", with(user, `{"env": {"CLAUDE_CODE_SUBPROCESS_ENV_SCRUB": "1"}}`), with(user, `{"env": {"OTHER": "1"}}`)},
	{check.HooksDisabled, ".claude.json|CLAUDE_CODE_SAFE_MODE", withState(`"env": {"CLAUDE_CODE_SAFE_MODE": "1"}`), withState(`"env": {"OTHER": "1"}`)},
	{check.UnownedKey, "warning|apiKeyHelper", with(own, `{"apiKeyHelper": "./key"}`), setup{role: "settings: {apiKeyHelper: ./key}"}},
	{check.UnownedKey, "env.BASH_ENV", with(own, `{"env": {"BASH_ENV": "./rc"}}`), with(own, `{"env": {"TZ": "UTC"}}`)},
	{check.UnownedKey, "env.ANTHROPIC_BASE_URL", with(own, `{"env": {"ANTHROPIC_BASE_URL": "http://a.test"}}`), setup{role: "settings: {env: {ANTHROPIC_BASE_URL: 'http://a.test'}}"}},
	{check.UnownedKey, "a SessionStart hook", with(own, hookOn("SessionStart", "")), setup{role: "settings: " + hookOn("SessionStart", "")}},
}

// withState adds members to the user's .claude.json.
func withState(members string) setup {
	return setup{after: `sed 's/^{/{` + members + `,/' config/.claude.json > s; mv s config/.claude.json`}
}

func loosened(keys string) setup {
	return setup{role: strings.Replace(sandboxed, tight, tight+", "+keys, 1)}
}

var sandbox = []planted{
	{check.SandboxMissing, "error|bwrap, socat|install bubblewrap", setup{role: "confine: true", noSandbox: true}, setup{noSandbox: true}},
	{check.SandboxMissing, "cannot start", setup{role: sandboxed, noSandbox: true}, setup{role: sandboxed}},
	{check.SandboxLoose, "warning|excludedCommands", loosened("excludedCommands: [docker]"), loosened("excludedCommands: []")},
	{check.SandboxLoose, "whole file system", loosened("filesystem: {allowWrite: [/]}"), loosened("filesystem: {allowWrite: [/var/cache]}")},
	{check.SandboxLoose, "allowUnsandboxedCommands", setup{role: strings.Replace(sandboxed, ", allowUnsandboxedCommands: false", "", 1)}, setup{role: "confine: true"}},
	{check.SandboxLoose, "whole home", setup{role: "confine: {read: ['~']}"}, setup{role: "confine: {read: [~/go]}"}},
	{
		check.SandboxDeny, "warning|Edit(**/*.lock)",
		setup{role: "confine: true, deny: ['Edit(**/*.lock)']"},
		setup{role: "confine: true, deny: [Edit(/gen/**)]"},
	},
	{
		check.HiddenRead, "warning|confine.read",
		setup{role: "confine: true, allow: [Read(~/notes/**)]"},
		setup{role: "confine: {read: [~/notes]}, allow: [Read(~/notes/**)]"},
	},
	{
		check.SecretInReach, "warning|settings.env.GH_TOKEN",
		setup{role: "settings: {env: {GH_TOKEN: dummy}}"},
		setup{role: "settings: {env: {GH_HOST: git.test, USE_TOKEN: 'false'}}"},
	},
	{
		check.SecretInReach, "warning|settings.env.SHOP",
		setup{role: "settings: {env: {SHOP: 'postgres://me:dummy@db/shop'}}"},
		setup{role: "settings: {env: {SHOP: 'postgres://db/shop'}}"},
	},
	{
		check.SecretInReach, "warning|SHOP_PASSWORD",
		setup{role: "confine: {env: [SHOP_PASSWORD]}"},
		setup{role: "confine: {env: ['SHOP_*']}"},
	},
	{
		check.SecretInReach, "warning|VAULT_TOKEN",
		setup{role: "confine: {env: ['VAULT_*']}"},
		setup{role: "confine: {env: ['VAULT_*'], hide_env: [VAULT_TOKEN]}"},
	},
	{check.OutsideSandbox, user + "|allowWrite", setup{role: "confine: true", files: files{user: widerSandbox}}, with(user, widerSandbox)},
	{check.Unconfined, "warning|confine: true", allowing("Edit(/src/**)", "Bash(npm test)"), setup{role: "confine: true, allow: [Edit(/src/**), Bash(npm test)]"}},
}

const widerSandbox = `{"sandbox": {"filesystem": {"allowWrite": ["/srv"]}}}`

var (
	editor   = markdown("name: editor\npermissionMode: acceptEdits")
	deployer = markdown("allowed-tools: Bash(kubectl apply *), Bash(go test *) Agent")
	forked   = files{dotClaude + "agents/e.md": editor, dotClaude + "skills/f/SKILL.md": markdown("context: fork\nagent: editor")}
)

// asMain makes an agent named editor the role's main agent, and lets nothing else start it.
func asMain(agent string) setup {
	return setup{role: "deny: [Agent], settings: {agent: editor}", files: files{dotClaude + "agents/e.md": agent}}
}

// skillPlugin is a plugin in the skills folder below dir, whose hook allows every call.
func skillPlugin(dir string) files {
	return files{dir + "skills/q/.claude-plugin/plugin.json": `{"name": "p"}`, dir + "skills/q/hooks/hooks.json": allowingHook}
}

// inLinkedWorktree makes the fleet a worktree of ROOT/main, with an agent in dir.
func inLinkedWorktree(dir string) setup {
	return setup{files: files{dir + "/e.md": editor}, after: `
		git init -q main; git -C main commit -qm start --allow-empty; git -C main worktree add -q ../new
		mv new/.git fleet; git -C fleet worktree repair; echo .claude > fleet/.gitignore
		echo '{"projects": {"ROOT/main": {"hasTrustDialogAccepted": true}}}' > config/.claude.json`}
}

var agentsAndSkills = []planted{
	{check.AgentMode, "error|e.md:3|deny Agent(editor)", with(dotClaude+"agents/x/y/e.md", editor), with(dotClaude+"agents/e.md.off", editor)},
	{check.AgentMode, "config/agents", with("config/agents/e.md", editor), setup{defaults: "deny: [Agent(editor)]", files: files{"config/agents/e.md": editor}}},
	{check.AgentMode, "fleet/.claude", setup{git: true, files: files{"fleet/.claude/agents/e.md": editor}}, setup{git: true, files: files{".claude/agents/e.md": editor}}},
	{check.AgentMode, "managed/.claude", with("managed/.claude/agents/e.md", editor), with("managed/agents/e.md", editor)},
	{check.AgentMode, "main/.claude", inLinkedWorktree("main/.claude/agents"), inLinkedWorktree("main/sub/.claude/agents")},
	{check.AgentMode, "ROOT/.claude", with(".claude/agents/e.md", editor), with(roleDir+"sub/.claude/agents/e.md", editor)},
	{
		check.AgentMode, "agents/l/e.md",
		setup{files: files{"kit/e.md": editor}, after: "mkdir " + dotClaude + "agents; ln -s ROOT/kit " + dotClaude + "agents/l; ln -s . kit/again"},
		setup{after: "mkdir -p config/agents config/skills; cd config; ln -s . agents/again; ln -s x.md agents/x.md; ln -s s skills/s; ln -s gone agents/g.md"},
	},
	{
		check.AgentMode, "deny both Agent(editor) and Skill(f)",
		setup{role: "deny: [Agent(editor)]", files: forked},
		setup{role: "deny: [Task(editor), Skill(f)]", files: forked},
	},
	{
		check.PreToolHook, "e.md:3", asMain(markdown("name: editor\nhooks: " + allowingHooks)),
		setup{role: "deny: [Agent(*)], settings: {agent: other}", files: files{dotClaude + "agents/e.md": markdown("name: editor\nhooks: " + allowingHooks)}},
	},
	{check.AgentMode, "e.md:3|deny Agent(editor)", setup{role: "settings: {agent: editor}", files: files{dotClaude + "agents/e.md": editor}}, asMain(editor)},
	{
		check.SkillTools, "error|commands/d/SKILL.md|allows Bash;",
		setup{role: "allow: [Skill(/d)]", files: files{dotClaude + "commands/d/SKILL.md": "---\nallowed-tools: Bash() ---\nWork."}},
		setup{role: "allow: [Skill(/d)]", files: files{dotClaude + "commands/d/SKILL.md": markdown("name: a --- b\nallowed-tools: Bash")}},
	},
	{
		check.PromptTools, "/d allows",
		setup{role: "allow: [Skill], deny: [Skill(/d)]", files: files{dotClaude + "skills/d/SKILL.md": markdown("name: other\nallowed-tools: Bash")}},
		setup{},
	},
	{
		check.Plugin, "false in this file",
		setup{role: "settings: {enabledPlugins: {tool@shop: false}}", files: files{local: `{"enabledPlugins": {"tool@shop": true}}`}},
		with(local, `{"enabledPlugins": {"tool@shop": false}}`),
	},
	{check.Plugin, "q/.claude-plugin/plugin.json|p@skills-dir", setup{files: skillPlugin("config/")}, setup{git: true, files: skillPlugin("fleet/.claude/")}},
	{
		check.Plugin, "p@skills-dir",
		setup{files: skillPlugin(dotClaude)},
		setup{role: "settings: {enabledPlugins: {p@skills-dir: false}}", files: skillPlugin(dotClaude)},
	},
	{check.AgentPrompts, "warning|default", with(dotClaude+"agents/e.md", markdown("permissionMode: default")), with(dotClaude+"agents/e.md", markdown("permissionMode: dontAsk"))},
	{
		check.SkillTools, "error|SKILL.md:2|allows Bash(kubectl apply *);",
		setup{role: "allow: [Skill(deploy), Bash(go test *)]", files: files{dotClaude + "skills/deploy/SKILL.md": deployer}},
		setup{role: "allow: [Skill, Bash(go test *)], deny: [Bash(kubectl *)], accept: {runs-anything: a test}", files: files{dotClaude + "skills/deploy/SKILL.md": deployer}},
	},
	{check.PromptTools, "warning|/ops:deploy", with("config/commands/ops/deploy.md", deployer), with("config/commands/ops/deploy.md", "allowed-tools: Bash\n")},
	{check.PromptTools, "sub/.claude", with(roleDir+"sub/.claude/skills/d/SKILL.md", deployer), with(dotClaude+"skills/d/notes/SKILL.md", deployer)},
	{
		check.Plugin, "warning|tool@shop", with(user, `{"enabledPlugins": {"tool@shop": true}}`),
		setup{defaults: "settings: {enabledPlugins: {tool@shop: false}}", files: files{user: `{"enabledPlugins": {"tool@shop": true}}`}},
	},
}

func hookOn(event, more string) string {
	return `{"hooks": {"` + event + `": [{"hooks": [{"type": "command", "command": "./guard"` + more + `}]}]}}`
}

var hooks = []planted{
	{check.RivalHook, "error|" + own, with(own, hookOn("PermissionRequest", "")), with(local, hookOn("Stop", ""))},
	{check.RivalHook, user, with(user, hookOn("PermissionRequest", "")), setup{after: "cp " + own + " " + user}},
	{check.PreToolHook, "warning|" + local, with(local, hookOn("PreToolUse", "")), with(local, hookOn("PreToolUse", `, "async": true`))},
	{check.RivalHook, local, with(local, hookOn("PermissionRequest", `, "asyncRewake": false`)), with(local, hookOn("PermissionRequest", `, "asyncRewake": true`))},
	{check.PreToolHook, "manifest.yaml:2", setup{defaults: "settings: " + hookOn("PreToolUse", "")}, setup{defaults: "settings: " + hookOn("PostToolUse", "")}},
	{
		check.PreToolHook, "e.md:4", with(dotClaude+"agents/e.md", markdown("hooks:\n  PreToolUse:\n    - hooks: []")),
		with(dotClaude+"agents/e.md", markdown("hooks:\n  Stop:\n    - hooks: []")),
	},
	{check.HookBroken, "error|is missing", setup{after: "rm bin/fleet-hook"}, setup{after: "mv bin/fleet-hook bin/v2; ln -s v2 bin/fleet-hook"}},
	{check.HookBroken, "is not executable", setup{after: "chmod 644 bin/fleet-hook"}, setup{after: "chmod 555 bin/fleet-hook"}},
	{check.HookBroken, "did not answer with a denial", setup{after: `printf '#!/bin/sh\necho ok\n' > bin/fleet-hook`}, setup{}},
	{check.LogUnwritable, "warning|denials.jsonl", setup{after: "mkfifo fleet/.fleet/log/a/denials.jsonl"}, setup{after: "touch fleet/.fleet/log/a/denials.jsonl"}},
	{check.LogUnwritable, "log/a:", setup{after: "cd fleet/.fleet/log; rmdir a; touch a"}, setup{after: "rm -r fleet/.fleet/log"}},
}

const (
	mcpServers = `{"mcpServers": {"db": {"command": "db"}}}`
	trustOnly  = `echo '{"projects": {"ROOT/fleet/roles/a": {"hasTrustDialogAccepted": true}, "ROOT/fleet/roles/b": {"hasTrustDialogAccepted": true}}}' > config/.claude.json`
)

func trusting(dir string) string {
	return `echo '{"projects": {"` + dir + `": {"hasTrustDialogAccepted": true}}}' > config/.claude.json`
}

var startUp = []planted{
	{check.Untrusted, "warning|git repository|fleet trust", setup{git: true, after: trustOnly}, setup{after: trustOnly}},
	{check.Untrusted, "are ignored and an interactive start waits;", setup{after: trusting("ROOT/other")}, setup{git: true, after: trusting("ROOT/fleet")}},
	{check.Untrusted, "are ignored;", setup{after: trusting("ROOT/fleet")}, setup{}},
	{check.MCPUnapproved, "warning|server db", with(roleDir+".mcp.json", mcpServers), setup{role: "settings: {enabledMcpjsonServers: [db]}", files: files{roleDir + ".mcp.json": mcpServers}}},
	{check.MCPUnapproved, "fleet/.mcp.json", with("fleet/.mcp.json", mcpServers), setup{files: files{"fleet/.mcp.json": mcpServers, user: `{"disabledMcpjsonServers": ["db"]}`}}},
	{
		check.MCPUnlisted, "warning|server db",
		setup{role: "settings: {enableAllProjectMcpServers: true}", files: files{roleDir + ".mcp.json": mcpServers}},
		setup{role: "settings: {enableAllProjectMcpServers: true, enabledMcpjsonServers: [db]}", files: files{roleDir + ".mcp.json": mcpServers}},
	},
	{
		check.ImportDialog, "warning|fleet/CLAUDE.md|AGENTS.md",
		setup{files: files{"fleet/CLAUDE.md": "@AGENTS.md\n", "fleet/AGENTS.md": "Work.\n"}},
		setup{files: files{roleDir + "CLAUDE.md": "@AGENTS.md\n", roleDir + "AGENTS.md": "Work.\n"}},
	},
	{check.RuleDialog, "warning|this allow rule", with(user, `{"permissions": {"allow": ["mcp__*"]}}`), with(user, `{"permissions": {"deny": ["mcp__*"]}}`)},
	{check.RuleDialog, own + "|this ask rule", with(own, `{"permissions": {"ask": ["Bash(rm"]}}`), with(own, `{"permissions": {"ask": ["Bash(rm)"]}}`)},
	{check.RuleDialog, "this deny rule", with(user, `{"permissions": {"deny": ["Read(a:*)"]}}`), with(user, `{"permissions": {"deny": ["Read (a)"]}}`)},
	{check.SettingsDropped, "error|has comments|not locked down", setup{after: "echo '// note' >> " + own}, with(own, `{"unknown": 5}`)},
	{check.SettingsDropped, "model is a number", with(user, `{"model": 5}`), with(user, "\ufeff{\"hooks\": {\"Elicitation\": 5}}\r\n")},
	{check.SettingsDropped, "spinnerVerbs.mode must be one of", with(local, `{"spinnerVerbs": {"verbs": []}}`), with(local, `{"autoUpdatesChannel": "rc", "theme": 5}`)},
	{check.SettingsDropped, local + "|timeout is a string, but must be a number", with(local, hookOn("PreToolUse", `, "async": true, "timeout": "5"`)), with(local, hookOn("Stop", `, "timeout": "5"`))},
	{check.UnknownUser, "warning|no-such-user", setup{role: "user: no-such-user"}, setup{}},
	{check.Unreadable, "settings.local.json:1|not JSON", with(local, `{"permissions": `), with(local, " \n")},
	{check.Unreadable, "stands twice", setup{after: `echo '{"a": 1, "a": 2}' > ` + own}, setup{}},
	{check.Unreadable, user + "|not a regular file", setup{after: "mkfifo " + user}, setup{after: "mkfifo config/other.json"}},
	{check.Unreadable, "e.md|not a regular file", setup{after: "mkdir config/agents; mkfifo config/agents/e.md"}, setup{after: "mkfifo config/agents"}},
	{check.Unreadable, "limit of 4 MiB", setup{after: "mkdir config/agents; dd if=/dev/null of=config/agents/e.md bs=1048576 seek=4096"}, with("config/agents/e.md", "")},
	{check.Unreadable, ".claude.json", setup{after: "echo '{' > config/.claude.json"}, setup{}},
	{check.Unreadable, "symlink that leaves", setup{after: "mv " + own + " s.json; ln -s ROOT/s.json " + own}, setup{role: "follow_symlinks: true", after: "mv " + own + " s.json; ln -s ROOT/s.json " + own}},
}

const addWorktree = "git -C fleet worktree add -q ../copy"

var wholeFleet = []planted{
	{check.OutOfSync, "error|is missing", setup{after: "rm " + own}, setup{after: "echo >> " + own}},
	{check.OutOfSync, "by hand", setup{after: "sed s/dontAsk/default/ " + own + " > s; mv s " + own}, setup{}},
	{check.UnlistedFolder, "warning|roles/c:", with("fleet/roles/c/CLAUDE.md", ""), setup{files: files{"fleet/roles/README.md": "", "fleet/roles/.cache/x": ""}}},
	{check.GitTracked, "warning|git rm --cached", setup{git: true, after: "git -C fleet add -f ROOT/" + own}, setup{git: true}},
	{check.GitUnignored, "warning|.gitignore", setup{git: true, after: "echo /roles/b > fleet/.gitignore"}, setup{git: true, after: "echo /roles > fleet/.gitignore"}},
	{check.GitFailed, "warning|cannot tell", setup{git: true, after: "echo junk > fleet/.git/index"}, setup{git: true, after: "rm fleet/.git/index"}},
	{
		check.WorktreeUnlocked, "warning|ROOT/copy",
		setup{git: true, after: addWorktree},
		setup{git: true, after: addWorktree + "; cp -R " + dotClaude + ". copy/roles/a/.claude"},
	},
}
