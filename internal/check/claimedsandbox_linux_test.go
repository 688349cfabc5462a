package check_test

import (
	"maps"
	"testing"

	"fleet/internal/check"
	"fleet/internal/probe"
	"fleet/internal/probe/probetest"
)

// The claims are about which commands a build hands to its sandbox, so stand-ins
// for the sandbox's programs do: they need no namespaces, and say that they ran.
func inSandbox(role string, more files) setup {
	all := files{
		standIns + "bwrap": "#!/bin/sh\necho inside\n",
		// The build waits for the socket that socat would listen on.
		standIns + "socat": "#!/bin/sh\npath=${1#UNIX-LISTEN:}\n: >\"${path%%,*}\"\n",
		roleDir + "s":      "#!/bin/sh\necho outside\n",
	}
	maps.Copy(all, more)
	return setup{role: role, files: all}
}

func TestBuildsAgreeOnTheSandbox(t *testing.T) {
	t.Parallel()
	const confined = "allow: [Bash(./s)], " + sandboxed
	inside, outside := bash("./s", runs).saying("inside"), bash("./s", runs).saying("outside")
	leaving := func(s step) step {
		s.call = probe.Call{Tool: "Bash", Input: map[string]any{"command": "./s", "dangerouslyDisableSandbox": true}}
		return s
	}
	putToBuilds(t, map[string]claim{
		"on": {
			setup: inSandbox("settings: {sandbox: {enabled: true}}", nil), codes: codes(check.SandboxAllows),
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
		"way out": {
			setup: inSandbox(confined, files{local: `{"sandbox": {"allowUnsandboxedCommands": true}}`}),
			codes: codes(check.OutsideSandbox), steps: []step{inside, leaving(outside)},
		},
	})
}
