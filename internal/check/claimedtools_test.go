package check_test

import (
	"encoding/json"
	"slices"
	"testing"

	"fleet/internal/check"
	"fleet/internal/verify/probe"
)

func TestBuildsJudgeEachFileToolByReadAndEdit(t *testing.T) {
	t.Parallel()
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
	putToBuilds(t, map[string]claim{
		"deny": {
			setup: setup{files: notebooks, role: rules([]string{"Edit(**)"}, []string{
				"Glob(/own/**)", "Grep(/own/**)", "NotebookEdit(/own/**)", "Read(/meant/**)", "Edit(/edit/**)",
			})},
			flags: flags, codes: codes(check.PathIgnored),
			steps: slices.Concat(search("own", runs), search("meant", refused), edit("own", runs), edit("edit", refused)),
		},
		"allow": {
			setup: setup{files: notebooks, role: "allow: " + yamlList([]string{
				"Glob(/ROOT/own/**)", "Grep(/ROOT/own/**)", "NotebookEdit(/own/**)", "Read(/ROOT/meant/**)", "Edit(/edit/**)",
			})},
			flags: flags, codes: codes(check.PathIgnored),
			steps: slices.Concat(search("ROOT/own", refused), search("ROOT/meant", runs), edit("own", refused), edit("edit", runs)),
		},
	})
}

// No rule allows a fetch here, so none is made. The wording tells a deny rule from the mode.
func TestBuildsCompareADomainRuleWithTheHostAlone(t *testing.T) {
	t.Parallel()
	domains := func(found []check.Code, says string, urls map[string]string) claim {
		c := claim{codes: found}
		var deny []string
		for domain, url := range urls {
			deny = append(deny, "WebFetch(domain:"+domain+")")
			call := probe.ToolUse{Tool: "WebFetch", Input: map[string]string{"url": "https://" + url, "prompt": "x"}}
			c.steps = append(c.steps, step{call: call, want: refused, says: says})
		}
		c.setup = denying(deny...)
		return c
	}
	putToBuilds(t, map[string]claim{
		"dead": domains(codes(check.DomainRule), "don't ask mode", map[string]string{
			"a.test:8080": "a.test:8080", "b.test:*": "b.test:8080", "c.test/x": "c.test/x", "d.test/*": "d.test/x", "me@e.test": "me@e.test",
			"f.test?x": "f.test?x", "g.test#x": "g.test#x", " h.test": "h.test", "i.test ": "i.test", ".j.test": "x.j.test", "2001:db8::1": "[2001:db8::1]",
		}),
		"live": domains(nil, "denied access to domain", map[string]string{
			"a.test": "a.test:8080/x", "B.test": "b.test", "*.c.test": "x.c.test", "d.test.": "d.test", "[2001:db8::1]": "[2001:db8::1]",
		}),
	})
}

// Diff relies on this: a glob does not stand in for a tool's old name.
func TestBuildsMatchAGlobWithAToolsPresentName(t *testing.T) {
	t.Parallel()
	denied := func(rule string, want verdict) claim {
		return claim{setup: setup{role: rules(nil, []string{rule}), files: files{roleDir + "f": "x"}}, steps: []step{read("f", want).by("general-purpose")}}
	}
	putToBuilds(t, map[string]claim{"old name": denied("Task", noAgent), "old glob": denied("Task*", runs), "glob": denied("Ag*", noAgent)})
}

// With a stand-in for pwsh a build cannot take a command line apart, but it still
// compares its denies with the whole line.
func TestBuildsAgreeOnPowerShellDenies(t *testing.T) {
	t.Parallel()
	run := func(command string, want verdict) step { return use("PowerShell", "command", command, want) }
	denied := func(found []check.Code, specs []string, steps ...step) claim {
		var deny []string
		for _, spec := range specs {
			deny = append(deny, "PowerShell("+spec+")")
		}
		return claim{
			setup: setup{role: rules([]string{"PowerShell"}, deny), files: files{standIns + "pwsh": "#!/bin/sh\n"}},
			env:   map[string]string{"CLAUDE_CODE_USE_POWERSHELL_TOOL": "1"}, codes: append(found, check.RunsAnything), steps: steps,
		}
	}
	putToBuilds(t, map[string]claim{
		"dead": denied(codes(check.ColonStar, check.ParameterRule, check.CommandSpace),
			[]string{"touch:* a", "touch * b:*", "touch c :*", "command:touch d*", "touch e ", " touch f:*", "touch meant *"},
			run("touch x a", runs), run("touch x b", runs), run("touch c x", runs), run("touch d", runs),
			run("touch e", runs), run("touch f x", runs), run("touch meant x", refused)),
		"compound": denied(nil, []string{"touch a* | touch b", "touch c*; touch d"},
			run("touch ax | touch b", refused), run("touch cx; touch d", refused), run("touch x | touch b", runs)),
	})
}

func TestBuildsRunSomeToolsWithNoRule(t *testing.T) {
	t.Parallel()
	listed := func(tools ...string) setup { return with(user, `{"permissions": {"allow": `+yamlList(tools)+`}}`) }
	call := func(tool, input string, want verdict) step {
		return step{call: probe.ToolUse{Tool: tool, Input: json.RawMessage(input)}, want: want}
	}
	const question = `{"questions": [{"question": "Go?", "header": "Go", "multiSelect": false,
		"options": [{"label": "a", "description": "a"}, {"label": "b", "description": "b"}]}]}`
	putToBuilds(t, map[string]claim{
		"tasks": {setup: allowing("CronCreate"), env: map[string]string{"CLAUDE_CODE_ENABLE_TODO_TOOLS": "1"}, steps: []step{
			call("TaskCreate", `{"subject": "a", "description": "b"}`, runs), call("TaskList", `{}`, runs), call("TaskGet", `{"taskId": "1"}`, runs),
			call("TaskUpdate", `{"taskId": "1", "status": "completed"}`, runs), call("CronCreate", `{"cron": "0 0 1 1 *", "prompt": "x"}`, runs),
		}},
		"idle allows": {
			setup: listed("AskUserQuestion", " Bash(touch a)", "Bash (touch a)", "Bash(touch a )", "Bash(touch b)x"),
			env:   map[string]string{"CLAUDE_CODE_ENABLE_TODO_TOOLS": "1", "CLAUDE_CODE_ENABLE_TASKS": "0"}, codes: codes(check.RuleDialog),
			steps: []step{call("TodoWrite", `{"todos": []}`, runs), call("AskUserQuestion", question, refused).saying("don't ask mode"), bash("touch a", refused), bash("touch b", refused)},
		},
	})
}
