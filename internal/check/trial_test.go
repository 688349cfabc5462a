package check

import (
	"testing"

	"fleet/internal/manifest"
	"fleet/internal/rule"
	"fleet/internal/verify/probe/probetest"
)

func TestIfAllowedJudgesOneMoreRule(t *testing.T) {
	t.Parallel()
	dir := probetest.Dir(t)
	const roles = "roles: [{name: a, deny: [Bash(git push *), Write(/x)]}]"
	m, err := manifest.Source{Name: "manifest.yaml", Dir: dir}.Parse([]byte(roles))
	if err != nil {
		t.Fatal(err)
	}
	options := manifest.Options{Hook: dir + "/fleet-hook", StateDir: dir + "/.fleet"}
	for text, want := range map[string]Code{
		"Bash(go test *)":              "",
		"Edit(/src/**)":                "",
		"Bash(git push origin main)":   AllowDenied,
		"Bash(python3 *)":              RunsAnything,
		"Write(/notes.md)":             PathIgnored,
		"Edit(/" + dir + "/**/*.yaml)": EditsFleet,
	} {
		got := NewTrial(m, options).IfAllowed(m.Roles[0], rule.Parse(text))
		ok := len(got) == 0
		if want != "" {
			ok = len(got) == 1 && got[0].Code == want
		}
		if !ok {
			t.Errorf("%s gives %v, want %q", text, got, want)
		}
	}
}
