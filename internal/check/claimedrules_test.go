package check_test

import (
	"encoding/json"

	"fleet/internal/check"
	"fleet/internal/verify/probe"
	"fleet/internal/verify/probe/probetest"
)

// deadRuleClaims are about rules that match less than they seem to.
func deadRuleClaims() []claim {
	dead := codes(
		check.PathIgnored, check.PathAnchor, check.PathLiteral, check.ColonStar, check.ParameterRule, check.SkippedRule,
	)
	return []claim{
		{
			name: "dead denies",
			setup: setup{
				role: rules([]string{"Bash(touch *)", "Edit(/**)", "Read"}, []string{
					"Write(/w/**)", "MultiEdit(/w/**)", "NotebookEdit(/w/**)", "Glob(/r/**)", "Grep(/r/**)",
					"Read(file_path:/r/**)", "Read(ROOT/out/**)", "Read(../../../out/**)", "Read(/../../../out/**)",
					"Bash(touch:* a)", "Bash(touch * b:*)", "Bash(touch c :*)", "Bash(command:touch *)",
					"bash(touch *)", "Bahs(touch *)", "touch", "mcp__a__b(x)", "WebFetch(example.com)",
					"WebFetch(domain:https://example.com)", "WebFetch(url:example.com)", "WebSearch(a *)",
					"Edit(/meant/**)", "Read(/ROOT/meant/**)", "Bash(touch * meant)",
				}),
				files: files{roleDir + "r/f": "x", "out/f": "x", "meant/f": "x"},
			},
			codes: append(dead, check.UnknownTool),
			skipped: []string{
				"bash(touch *)", "touch", "mcp__a__b(x)", "WebFetch(example.com)",
				"WebFetch(domain:https://example.com)", "WebFetch(url:example.com)", "WebSearch(a *)",
			},
			steps: []step{
				write("w/f", runs), read("r/f", runs), read("ROOT/out/f", runs),
				bash("touch x a", runs), bash("touch x b", runs), bash("touch c x", runs),
				write("meant/f", refused), read("ROOT/meant/f", refused), bash("touch x meant", refused),
			},
		},
		{
			name: "dead allows",
			setup: setup{
				role: rules([]string{
					"*", "B*", "mcp__*", "Write(/w/**)", "Edit(ROOT/out/**)", "Edit(../../../out/**)",
					"Bash(touch:* a)", "Bash(touch * b:*)", "Bash(command:touch *)", "Bash(run_in_background:false)",
					"Bash(mkdir mine)", "Bash(touch meant)",
				}, []string{"Bash(mkdir *)"}),
			},
			codes:   append(dead, check.AllowDenied, check.Unconfined),
			skipped: []string{"*", "B*", "mcp__*"},
			steps: []step{
				write("w/f", refused),
				write("ROOT/out/f", refused),
				bash("touch x a", refused),
				bash("touch x b", refused),
				bash("mkdir mine", refused),
				bash("touch meant", runs),
			},
		},
		{
			name: "as in a shell",
			setup: setup{
				role: rules([]string{"Read", "Bash(touch *)"}, []string{
					"Read(*.{pem,key})", "Read($CLAUDE_PROJECT_DIR/**)", "Read( a.pem)", "Bash(touch a* | touch b)",
					"Bash(touch c* && touch d)", "Bash(touch e | touch f)", "Bash(touch g*; touch h)",
					"Bash(touch i | touch j:*)", "Read(/${USER}/**)",
				}),
				files: files{roleDir + "a.pem": "x", roleDir + "me/f": "x"},
			},
			codes: codes(check.PathLiteral, check.CompoundRule, check.DenyGap),
			env:   map[string]string{"USER": "me"},
			steps: []step{
				read("a.pem", runs),
				read("me/f", runs),
				bash("touch a | touch b", runs),
				bash("touch c && touch d", runs),
				bash("touch e | touch f", refused),
				bash("touch g; touch h", runs),
				bash("touch i | touch j", refused),
				bash("touch i | touch j x", runs),
			},
		},
		{
			name:  "denied path",
			setup: setup{role: "allow: [Edit(/src/gen/**), Edit(/docs/**)], deny: [Edit(/src/**)]"},
			codes: codes(check.AllowDenied),
			steps: []step{write("src/gen/f", refused), write("docs/f", runs)},
		},
		// Diff relies on this: no pattern for the command stands in for a parameter.
		{
			name:  "parameter denies",
			setup: setup{role: rules([]string{"Bash(touch *)"}, []string{"Bash(timeout *)", "Bash(description:*)"})},
			steps: []step{
				{
					call: probe.ToolUse{
						Tool:  "Bash",
						Input: json.RawMessage(`{"command": "touch a", "timeout": 60000}`),
					},
					want: runs,
				},
				{
					call: probe.ToolUse{
						Tool:  "Bash",
						Input: json.RawMessage(`{"command": "touch a", "description": "x"}`),
					},
					want: refused,
				},
			},
		},
		{
			name:  "bare Edit",
			setup: setup{role: "allow: [Edit(/src/**)], deny: [Edit]"},
			steps: []step{write("src/f", runs)},
		},
		{
			name: "variable in a path",
			setup: setup{
				role:  rules([]string{"Read"}, []string{"Read($HOME/**)", "Read(//$HOME/**)"}),
				files: files{"home/f": "x"},
			},
			wrap:  []string{"env", "HOME=ROOT/home"},
			codes: codes(check.PathLiteral),
			steps: []step{read("ROOT/home/f", runs)},
		},
	}
}

// wideRuleClaims are about rules that allow more than they seem to.
func wideRuleClaims() []claim {
	runner := func(allow ...string) setup {
		return setup{role: rules(allow, []string{"Bash(mkdir *)"}), files: files{roleDir + "s": "mkdir $1"}}
	}
	copies := func(deny ...string) setup {
		allow := []string{"Edit(**)"}
		if len(deny) == 0 {
			allow = append(allow, "EnterWorktree")
		}
		return setup{
			git:  true,
			role: rules(allow, append(deny, "Edit(/src/**)", "Read(/keys/**)")),
			files: files{
				roleDir + "keys/k":            "x",
				dotClaude + "agents/apart.md": isolatedAgent,
			},
		}
	}
	return []claim{
		{
			name: "runners",
			setup: runner(
				"Bash(xargs *)", "Bash(env *)", "Bash(timeout *)", "Bash(nohup *)", "Bash(git *)", "Bash(find *)",
			),
			codes: codes(check.RunsAnything),
			steps: []step{
				bash("mkdir a", refused),
				bash("sh s a", refused),
				bash("find s -exec sh s a ';'", refused),
				bash("echo b | xargs sh s", runs),
				bash("env sh s c", runs),
				bash("nohup sh s d", runs),
				bash("git -c alias.x='!mkdir e' x", runs),
			},
		},
		{
			name:  "shell as a runner",
			setup: runner("Bash(sh *)"),
			codes: codes(check.RunsAnything),
			steps: []step{bash("mkdir a", refused), bash("sh s a", runs)},
		},
		{
			name:  "edits",
			setup: allowing("Read", "Write", "Edit(/ROOT/fleet/roles/b/.claude/settings.json)"),
			codes: codes(check.EditsFleet, check.AllowProtected),
			steps: []step{
				write("ROOT/fleet/roles/b/CLAUDE.md", runs), write("ROOT/fleet/.fleet/log/b/denials.jsonl", runs),
				read("ROOT/fleet/manifest.yaml", runs), write("ROOT/fleet/manifest.yaml", runs),
				write("ROOT/fleet/roles/b/.claude/settings.local.json", refused),
			},
		},
		{
			name:  "star for the whole tool",
			setup: setup{role: "allow: [Write(*), Bash(command:*)], deny: [Edit(*)]"},
			codes: codes(check.EditsFleet, check.RunsAnything, check.Unconfined),
			steps: []step{
				write("f", runs),
				write("ROOT/fleet/f", runs).on(probetest.Old),
				write("ROOT/fleet/f", refused).on(probetest.New),
				bash("touch x", refused),
				bash("command touch x", runs),
			},
		},
		{
			name:  "own folder",
			setup: allowing("Edit(**)"),
			steps: []step{write("f", runs), write("ROOT/fleet/f", refused)},
		},
		{
			name:  "isolated agent",
			setup: copies("EnterWorktree", "Agent(isolation:worktree)"),
			codes: codes(check.WorktreeGap),
			steps: []step{
				use("EnterWorktree", "name", "w", refused),
				read("roles/a/keys/k", noAgent).by(probetest.Isolated).saying("isolation:worktree"),
				read("roles/a/keys/k", runs).by("apart"),
			},
		},
		{
			name:  "isolated call",
			setup: copies("EnterWorktree"),
			codes: codes(check.WorktreeGap),
			steps: []step{
				read("keys/k", refused).by("general-purpose"),
				read("roles/a/keys/k", runs).by(probetest.Isolated),
			},
		},
		{
			name: "a build's own worktree keeps the policy",
			setup: setup{
				git:   true,
				role:  rules([]string{"Bash(touch *)", "EnterWorktree"}, []string{"Bash(touch denied)"}),
				after: "git -C fleet worktree add -q .claude/worktrees/earlier",
			},
			codes: codes(check.DenyGap),
			steps: []step{
				use("EnterWorktree", "name", "w", runs),
				bash("touch a", runs),
				bash("touch denied", refused),
				bash("mkdir unlisted", refused),
			},
		},
		{
			name:  "worktree",
			setup: copies(),
			codes: codes(check.WorktreeGap),
			steps: []step{
				read("keys/k", refused), write("src/f", refused),
				use("EnterWorktree", "name", "w", runs), read("roles/a/keys/k", runs), write("roles/a/src/f", runs),
			},
		},
	}
}
