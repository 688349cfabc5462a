//go:build linux && sandbox

package check_test

import (
	"maps"
	"testing"

	"fleet/internal/check"
	"fleet/internal/verify/probe"
	"fleet/internal/verify/probe/probetest"
)

// inSandbox gives a role a script that says whether it could write outside the role's folder.
func inSandbox(role string, more files) setup {
	all := files{roleDir + "s": "#!/bin/sh\nif touch ../mark; then echo outside; else echo inside; fi 2>/dev/null\n"}
	maps.Copy(all, more)
	return setup{role: role, files: all}
}

func TestBuildsAgreeOnTheSandbox(t *testing.T) {
	t.Parallel()
	const confined = "allow: [Bash(./s)], " + sandboxed
	inside, outside := bash("./s", runs).saying("inside"), bash("./s", runs).saying("outside")
	leaving := func(s step) step {
		s.call = probe.ToolUse{Tool: "Bash", Input: map[string]any{"command": "./s", "dangerouslyDisableSandbox": true}}
		return s
	}
	claims := map[string]claim{
		"on": {
			setup: inSandbox("settings: {sandbox: {"+tight+"}}", nil), codes: codes(check.SandboxAllows),
			steps: []step{inside.on(probetest.Old), bash("./s", refused).on(probetest.New)},
		},
		"told to allow": {
			setup: inSandbox("", files{user: `{"sandbox": {"enabled": true, "autoAllowBashIfSandboxed": true}}`}),
			codes: codes(check.SandboxAllows), steps: []step{inside},
		},
		"confined": {
			setup: inSandbox(confined, files{user: `{"sandbox": {"enabled": false, "allowUnsandboxedCommands": true}}`}),
			steps: []step{inside, leaving(inside), bash("touch x", refused)},
		},
		"turned off": {
			setup: inSandbox(confined, files{local: `{"sandbox": {"enabled": false}}`}),
			codes: codes(check.OutsideSandbox), steps: []step{outside},
		},
		"opened by another name for allowWrite": {
			setup: inSandbox(confined, files{local: `{"sandbox": {"filesystem": {"allow": ["ROOT/fleet"]}}}`}),
			codes: codes(check.OutsideSandbox), steps: []step{outside.on(probetest.New)},
		},
		"left over in the role's own file": {
			setup: inSandbox(confined, files{own: `{"sandbox": {"excludedCommands": ["./s"]}}`}),
			codes: codes(check.OutsideSandbox), steps: []step{outside},
		},
		"way out": {
			setup: inSandbox(confined, files{local: `{"sandbox": {"allowUnsandboxedCommands": true}}`}),
			codes: codes(check.OutsideSandbox), steps: []step{inside, leaving(outside)},
		},
	}
	for name, c := range claims {
		c.wrap = probetest.AsOrdinaryUser()
		claims[name] = c
	}
	putToBuilds(t, claims)
}
