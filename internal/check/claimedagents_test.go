package check_test

import (
	"fleet/internal/check"
)

// agentStartClaims are about what can start an agent.
func agentStartClaims() []claim {
	mode := func(name string) string { return markdown("name: " + name + "\npermissionMode: " + name) }
	return []claim{
		{
			name:  "forked by a skill",
			setup: setup{role: "allow: [Skill], deny: [Agent(editor)]", files: forked},
			codes: codes(check.AgentMode),
			steps: []step{write("f", refused), write("f", noAgent).by("editor"), guarded("f").by("/f")},
		},
		{
			name:  "forked with no allow",
			setup: setup{role: "deny: [Agent]", files: forked},
			codes: codes(check.AgentMode),
			steps: []step{guarded("f").by("/f")},
		},
		{
			name:  "both denied",
			setup: setup{role: "deny: [Task(editor), Skill(f)]", files: forked},
			steps: []step{write("f", noAgent).by("editor"), write("f", noAgent).by("/f")},
		},
		{
			name:  "main agent",
			setup: asMain(editor),
			steps: []step{write("f", refused)},
		},
		{
			name:  "main agent's hook",
			setup: asMain(markdown("name: editor\nhooks: " + allowingHooks)),
			codes: codes(check.PreToolHook),
			steps: []step{write("f", runs)},
		},
		{
			name: "prompting modes",
			setup: setup{
				files: files{
					dotClaude + "agents/m.md": mode("manual"),
					dotClaude + "agents/p.md": mode("plan"),
					dotClaude + "agents/d.md": mode("dontAsk"),
				},
				role: "message: The hook answered.",
			},
			codes: codes(check.AgentPrompts),
			steps: []step{
				bash("touch x", refused).by("manual").saying("The hook answered."),
				bash("touch x", refused).by("plan").saying("The hook answered."),
				bash("touch x", refused).by("dontAsk").saying("don't ask mode"),
			},
		},
	}
}

// skillInvocationClaims are about who may invoke a skill.
func skillInvocationClaims() []claim {
	at := func(name string) string { return dotClaude + "skills/" + name + "/SKILL.md" }
	touches := func(name, more string) string { return markdown("allowed-tools: Bash(touch " + name + ")" + more) }
	return []claim{
		{
			name: "by prefix or name",
			setup: setup{
				role:  "allow: ['Skill(op:*)', Skill(alias)]",
				files: files{at("ops"): touches("ops", ""), at("named"): touches("named", "\nname: alias")},
			},
			codes: codes(check.SkillTools),
			steps: []step{
				bash("touch ops", refused),
				skill("ops", runs),
				bash("touch ops", runs),
				skill("alias", runs),
				bash("touch named", runs),
			},
		},
		{
			name: "not the model",
			setup: setup{
				role: "allow: [Skill], deny: [Skill(named)]",
				files: files{
					at("manual"): touches("manual", "\ndisable-model-invocation: true"),
					at("named"):  touches("named", "\nname: alias"),
					at("plain"):  markdown("name: plain"),
				},
			},
			codes: codes(check.PromptTools),
			steps: []step{
				skill("manual", refused),
				skill("alias", refused),
				skill("named", refused),
				skill("plain", runs),
			},
		},
		{
			name:  "with a hook",
			setup: setup{role: "allow: [Skill]", files: files{at("hooked"): markdown("hooks: " + allowingHooks)}},
			codes: codes(check.PreToolHook),
			steps: []step{bash("touch x", refused), skill("hooked", runs), bash("touch x", runs)},
		},
		{
			name:  "user's plugin",
			setup: setup{files: skillPlugin("config/")},
			codes: codes(check.Plugin),
			steps: []step{bash("touch x", runs)},
		},
		{
			name:  "plugin turned off",
			setup: setup{role: "settings: {enabledPlugins: {p@skills-dir: false}}", files: skillPlugin(dotClaude)},
			steps: []step{bash("touch x", refused)},
		},
	}
}
