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
	inside := bash("./s", runs).saying("inside")
	outside := bash("./s", runs).saying("outside")
	leaving := func(s step) step {
		s.call = probe.ToolUse{Tool: "Bash", Input: map[string]any{"command": "./s", "dangerouslyDisableSandbox": true}}
		return s
	}
	claims := []claim{
		{
			name:  "on",
			setup: inSandbox("settings: {sandbox: {"+tightSandboxKeys+"}}", nil),
			codes: codes(check.SandboxAllows),
			steps: []step{inside.on(probetest.Old), bash("./s", refused).on(probetest.New)},
		},
		{
			name: "told to allow",
			setup: inSandbox("", files{
				userSettings: `{"sandbox": {"enabled": true, "autoAllowBashIfSandboxed": true}}`,
			}),
			codes: codes(check.SandboxAllows),
			steps: []step{inside},
		},
		{
			name: "confined",
			setup: inSandbox(confined, files{
				userSettings: `{"sandbox": {"enabled": false, "allowUnsandboxedCommands": true}}`,
			}),
			steps: []step{inside, leaving(inside), bash("touch x", refused)},
		},
		{
			name:  "turned off",
			setup: inSandbox(confined, files{localSettings: `{"sandbox": {"enabled": false}}`}),
			codes: codes(check.OutsideSandbox),
			steps: []step{outside},
		},
		{
			name:  "opened by another name for allowWrite",
			setup: inSandbox(confined, files{localSettings: `{"sandbox": {"filesystem": {"allow": ["ROOT/fleet"]}}}`}),
			codes: codes(check.OutsideSandbox),
			steps: []step{outside.on(probetest.New)},
		},
		{
			name:  "left over in the role's own file",
			setup: inSandbox(confined, files{ownSettings: `{"sandbox": {"excludedCommands": ["./s"]}}`}),
			codes: codes(check.OutsideSandbox),
			steps: []step{outside},
		},
		{
			name:  "way out",
			setup: inSandbox(confined, files{localSettings: `{"sandbox": {"allowUnsandboxedCommands": true}}`}),
			codes: codes(check.OutsideSandbox),
			steps: []step{inside, leaving(outside)},
		},
	}
	for i := range claims {
		claims[i].wrap = probetest.AsOrdinaryUser()
	}
	putToBuilds(t, claims, nil)
}
