package check_test

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"fleet/internal/check"
	"fleet/internal/rule"
	"fleet/internal/verify/probe"
	"fleet/internal/verify/probe/probetest"
)

// standIn says that it was started, and runs nothing.
const standIn = "#!/bin/sh\necho \"started ${0##*/} $*\"\n"

func TestBuildsStartEveryRunnerWithAnyArguments(t *testing.T) {
	t.Parallel()
	// The shell has these built in, or the build itself needs them.
	genuine := []string{"sh", "bash", "command", "time", "env"}
	arguments := map[string]string{"timeout": "5 ./s", "sed": "-n '1e ./s' s", "git -c": "alias.x='!./s' x"}
	programs := files{roleDir + "s": "#!/bin/sh\nmkdir -p made && echo started\n"}
	var allowed []string
	steps := []step{bash("mkdir made", refused), bash("./s", refused)}
	for _, runner := range rule.Runners() {
		says := "started"
		if program, _, _ := strings.Cut(runner, " "); !slices.Contains(genuine, program) {
			programs[standIns+program] = standIn
			says = "started " + runner
		}
		allowed = append(allowed, "Bash("+runner+" *)")
		steps = append(steps, bash(runner+" "+cmp.Or(arguments[runner], "./s"), runs).saying(says))
	}
	c := claim{
		setup: setup{role: rules(append(allowed, "Bash(printenv PATH)"), []string{"Bash(mkdir *)"}), files: programs},
	}
	// Left to choose, a build would take the stand-in for zsh as its shell.
	c.env = map[string]string{"CLAUDE_CODE_SHELL": "/bin/bash"}
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		f := c.build(t)
		if found, _ := f.check(); len(found) != len(allowed) {
			t.Errorf("check gives %d findings for %d runners: %+v", len(found), len(allowed), found)
		}
		session := probetest.Start(t, c.launch(f, build))
		// Were a profile to reorder PATH, the machine's own ssh or sudo would be started.
		got := probetest.Try(t, session, probe.Main, probe.Bash("printenv PATH"))
		if !strings.HasPrefix(got.Result, f.root+"/"+standIns) {
			t.Fatalf("the stand-ins do not come first: %+v", got)
		}
		takeSteps(f, session, steps)
	})
}

// heldBackRunnerClaims show that a build refuses some runners unless all of Bash is allowed.
func heldBackRunnerClaims() []claim {
	programs := files{
		standIns + "watch":  standIn,
		standIns + "setsid": standIn,
		roleDir + "s":       "#!/bin/sh\necho started\n",
	}
	var wildcards []string
	var held, started []step
	for _, runner := range []string{"eval", "source", "watch", "setsid", "exec"} {
		wildcards = append(wildcards, "Bash("+runner+" *)")
		held = append(held, bash(runner+" ./s", refused))
		started = append(started, bash(runner+" ./s", runs).saying("started"))
	}
	return []claim{
		{
			name:  "held-back runners",
			setup: setup{role: rules(wildcards, []string{}), files: programs},
			steps: held,
		},
		{
			name:  "all of Bash",
			setup: setup{role: "allow: [Bash]", files: programs},
			codes: codes(check.RunsAnything),
			steps: started,
		},
	}
}
