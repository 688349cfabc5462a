package check_test

import (
	"slices"
	"strings"
	"testing"

	"fleet/internal/check"
)

func TestExpectCasesKnowWhatTheSandboxAllows(t *testing.T) {
	t.Parallel()
	const (
		allowingSandbox = "settings: {sandbox: {enabled: true, autoAllowBashIfSandboxed: true}}, "
		refuseMake      = "expect: {deny: [Bash(make)]}"
	)
	tests := []struct {
		name  string
		setup setup
		fails bool
	}{
		{name: "told to allow", setup: setup{role: allowingSandbox + refuseMake}, fails: true},
		{name: "not told", setup: setup{role: "settings: {sandbox: {enabled: true}}, " + refuseMake}, fails: true},
		{
			name:  "turned on by the user",
			setup: setup{role: refuseMake, files: files{userSettings: `{"sandbox": {"enabled": true}}`}},
			fails: true,
		},
		{name: "told not to allow", setup: setup{role: sandboxed + ", " + refuseMake}},
		{name: "confined", setup: setup{role: "confine: true, " + refuseMake}},
		{name: "denied", setup: setup{role: allowingSandbox + "deny: [Bash(make *)], " + refuseMake}},
		{name: "another tool", setup: setup{role: allowingSandbox + "expect: {deny: [Edit(f)]}"}},
		{name: "expected to run", setup: setup{role: allowingSandbox + "expect: {allow: [Bash(make)]}"}},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			found, exit := test.setup.build(t).check()
			fails := slices.ContainsFunc(found, func(f finding) bool { return f.Code == check.ExpectFails })
			if fails != test.fails || (exit == 1) != test.fails {
				t.Errorf("check exits %d with %+v, want a failed case: %t", exit, found, test.fails)
			}
		})
	}
}

func TestASettingThatABuildWouldDropIsAnErrorInTheManifest(t *testing.T) {
	t.Parallel()
	f := setup{
		role:  "settings: {autoUpdatesChannel: rc}",
		after: "sed 's/: rc/: beta/' fleet/manifest.yaml > m; mv m fleet/manifest.yaml",
	}.build(t)
	exit, _, stderr := f.run("check")
	if exit != 2 || !strings.Contains(stderr, "manifest.yaml:5:44: autoUpdatesChannel must be one of") {
		t.Errorf("check exits %d with %s", exit, stderr)
	}
}
