package claude_test

import (
	"testing"

	"fleet/internal/claude"
	"fleet/internal/policy"
)

func TestASandboxKeyOpensInEveryFileUnlessItIsKnownToBeHarmless(t *testing.T) {
	// Each block maps to the key that opens it, or to "".
	blocks := map[string]string{
		`{"filesystem": {"allow": [{"path": "/srv"}]}}`:                "sandbox.filesystem.allow",
		`{"network": {"httpProxyPort": 8080}}`:                         "sandbox.network.httpProxyPort",
		`{"network": {"allowLocalPorts": [5432]}}`:                     "sandbox.network.allowLocalPorts",
		`{"network": {"tlsTerminate": {}}}`:                            "sandbox.network.tlsTerminate",
		`{"credentials": {"files": [{"path": "/a", "mode": "mask"}]}}`: "sandbox.credentials.files",
		`{"limits": "network"}`:                                        "sandbox.limits",
		`{"excludedCommands": ["docker"]}`:                             "sandbox.excludedCommands",
		`{"future": false}`:                                            "sandbox.future",
		`{"filesystem": {"future": []}}`:                               "sandbox.filesystem.future",
		`{"network.deniedDomains": ["a.test"]}`:                        "sandbox.network.deniedDomains",
		`{"network": {"deniedDomains": ["a.test"]}, "filesystem": {}}`: "",
		`{"credentials": {"files": [{"path": "/a", "mode": "deny"}]}}`: "",
		`{"excludedCommands": [ ], "ignoreViolations": {"*": ["/a"]}}`: "",
	}
	confined := policy.Policy{Confine: &policy.Confinement{}}
	scopes := []claude.Scope{claude.UserScope, claude.ProjectScope, claude.LocalScope, claude.ManagedScope}
	for _, scope := range scopes {
		for block, want := range blocks {
			layers := claude.Layers{claude.NewLayer(scope, "settings.json", []byte(`{"sandbox": `+block+`}`))}
			var got string
			for _, opening := range layers.SandboxOpenings(confined) {
				got += opening.Key
			}
			if got != want {
				t.Errorf("%s in scope %d is opened by %q, want %q", block, scope, got, want)
			}
		}
	}
}
