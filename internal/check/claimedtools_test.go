package check_test

import (
	"encoding/json"
	"slices"

	"fleet/internal/check"
	"fleet/internal/verify/probe"
)

// fileToolClaims show that a build judges each file tool by the rules for Read and Edit.
func fileToolClaims() []claim {
	const empty = `{"cells": [], "metadata": {}, "nbformat": 4, "nbformat_minor": 5}`

	search := func(dir string, want verdict) []step {
		return []step{
			{call: probe.ToolUse{Tool: "Glob", Input: map[string]string{"path": dir, "pattern": "*"}}, want: want},
			{call: probe.ToolUse{Tool: "Grep", Input: map[string]string{"path": dir, "pattern": "cells"}}, want: want},
		}
	}
	edit := func(dir string, want verdict) []step {
		path := "ROOT/" + roleDir + dir + "/n.ipynb"
		input := map[string]string{"notebook_path": path, "new_source": "x", "cell_type": "code", "edit_mode": "insert"}
		return []step{read(path, runs), {call: probe.ToolUse{Tool: "NotebookEdit", Input: input}, want: want}}
	}
	notebooks := files{}
	for _, dir := range []string{"own", "meant", roleDir + "own", roleDir + "meant", roleDir + "edit"} {
		notebooks[dir+"/n.ipynb"] = empty
	}
	// Glob and Grep are offered only when a launch names them.
	flags := []string{"--tools", "Glob,Grep,Read,NotebookEdit"}
	return []claim{
		{
			name: "file tool denies",
			setup: setup{
				files: notebooks,
				role: rules([]string{"Edit(**)"}, []string{
					"Glob(/own/**)", "Grep(/own/**)", "NotebookEdit(/own/**)", "Read(/meant/**)", "Edit(/edit/**)",
				}),
			},
			flags: flags,
			codes: codes(check.PathIgnored),
			steps: slices.Concat(
				search("own", runs),
				search("meant", refused),
				edit("own", runs),
				edit("edit", refused),
			),
		},
		{
			name: "file tool allows",
			setup: setup{
				files: notebooks,
				role: "allow: " + yamlList([]string{
					"Glob(/ROOT/own/**)", "Grep(/ROOT/own/**)", "NotebookEdit(/own/**)", "Read(/ROOT/meant/**)",
					"Edit(/edit/**)",
				}),
			},
			flags: flags,
			codes: codes(check.PathIgnored),
			steps: slices.Concat(
				search("ROOT/own", refused),
				search("ROOT/meant", runs),
				edit("own", refused),
				edit("edit", runs),
			),
		},
	}
}

// domainClaims show that a build compares a domain rule with the host alone.
// No rule allows a fetch here, so none is made. The wording tells a deny rule from the mode.
func domainClaims() []claim {
	domains := func(name string, found []check.Code, says string, urls map[string]string) claim {
		c := claim{name: name, codes: found}
		var deny []string
		for domain, url := range urls {
			deny = append(deny, "WebFetch(domain:"+domain+")")
			call := probe.ToolUse{Tool: "WebFetch", Input: map[string]string{"url": "https://" + url, "prompt": "x"}}
			c.steps = append(c.steps, step{call: call, want: refused, says: says})
		}
		c.setup = denying(deny...)
		return c
	}
	return []claim{
		domains("dead domains", codes(check.DomainRule), "don't ask mode", map[string]string{
			"a.test:8080": "a.test:8080",
			"b.test:*":    "b.test:8080",
			"c.test/x":    "c.test/x",
			"d.test/*":    "d.test/x",
			"me@e.test":   "me@e.test",
			"f.test?x":    "f.test?x",
			"g.test#x":    "g.test#x",
			" h.test":     "h.test",
			"i.test ":     "i.test",
			".j.test":     "x.j.test",
			"2001:db8::1": "[2001:db8::1]",
		}),
		domains("live domains", nil, "denied access to domain", map[string]string{
			"a.test":        "a.test:8080/x",
			"B.test":        "b.test",
			"*.c.test":      "x.c.test",
			"d.test.":       "d.test",
			"[2001:db8::1]": "[2001:db8::1]",
		}),
	}
}

// toolGlobClaims show that a build matches a glob with a tool's present name.
// Diff relies on this: a glob does not stand in for a tool's old name.
func toolGlobClaims() []claim {
	denied := func(name, rule string, want verdict) claim {
		return claim{
			name:  name,
			setup: setup{role: rules(nil, []string{rule}), files: files{roleDir + "f": "x"}},
			steps: []step{read("f", want).by("general-purpose")},
		}
	}
	return []claim{
		denied("old name", "Task", noAgent),
		denied("old glob", "Task*", runs),
		denied("glob", "Ag*", noAgent),
	}
}

// powerShellClaims are about PowerShell denies.
// With a stand-in for pwsh a build cannot take a command line apart, but it still
// compares its denies with the whole line.
func powerShellClaims() []claim {
	run := func(command string, want verdict) step { return use("PowerShell", "command", command, want) }
	denied := func(name string, found []check.Code, specs []string, steps ...step) claim {
		var deny []string
		for _, spec := range specs {
			deny = append(deny, "PowerShell("+spec+")")
		}
		return claim{
			name:  name,
			setup: setup{role: rules([]string{"PowerShell"}, deny), files: files{standIns + "pwsh": "#!/bin/sh\n"}},
			env:   map[string]string{"CLAUDE_CODE_USE_POWERSHELL_TOOL": "1"},
			codes: append(found, check.RunsAnything),
			steps: steps,
		}
	}
	return []claim{
		denied("dead PowerShell denies", codes(check.ColonStar, check.ParameterRule, check.CommandSpace),
			[]string{
				"touch:* a", "touch * b:*", "touch c :*", "command:touch d*", "touch e ", " touch f:*", "touch meant *",
			},
			run("touch x a", runs), run("touch x b", runs), run("touch c x", runs), run("touch d", runs),
			run("touch e", runs), run("touch f x", runs), run("touch meant x", refused)),
		denied("compound PowerShell denies", nil, []string{"touch a* | touch b", "touch c*; touch d"},
			run("touch ax | touch b", refused), run("touch cx; touch d", refused), run("touch x | touch b", runs)),
	}
}

// needsNoRuleClaims show that a build runs some tools with no rule.
func needsNoRuleClaims() []claim {
	listed := func(tools ...string) setup {
		return withFile(userSettings, `{"permissions": {"allow": `+yamlList(tools)+`}}`)
	}
	call := func(tool, input string, want verdict) step {
		return step{call: probe.ToolUse{Tool: tool, Input: json.RawMessage(input)}, want: want}
	}
	const question = `{"questions": [{"question": "Go?", "header": "Go", "multiSelect": false,
		"options": [{"label": "a", "description": "a"}, {"label": "b", "description": "b"}]}]}`
	return []claim{
		{
			name:  "tasks",
			setup: allowing("CronCreate"),
			env:   map[string]string{"CLAUDE_CODE_ENABLE_TODO_TOOLS": "1"},
			steps: []step{
				call("TaskCreate", `{"subject": "a", "description": "b"}`, runs),
				call("TaskList", `{}`, runs),
				call("TaskGet", `{"taskId": "1"}`, runs),
				call("TaskUpdate", `{"taskId": "1", "status": "completed"}`, runs),
				call("CronCreate", `{"cron": "0 0 1 1 *", "prompt": "x"}`, runs),
			},
		},
		{
			name:  "idle allows",
			setup: listed("AskUserQuestion", " Bash(touch a)", "Bash (touch a)", "Bash(touch a )", "Bash(touch b)x"),
			env:   map[string]string{"CLAUDE_CODE_ENABLE_TODO_TOOLS": "1", "CLAUDE_CODE_ENABLE_TASKS": "0"},
			codes: codes(check.RuleDialog),
			steps: []step{
				call("TodoWrite", `{"todos": []}`, runs),
				call("AskUserQuestion", question, refused).saying("don't ask mode"),
				bash("touch a", refused),
				bash("touch b", refused),
			},
		},
	}
}
