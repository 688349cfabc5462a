package manifest

import (
	"fmt"
	"strings"
	"testing"

	"fleet/internal/policy"
)

func parseDespiteSettings(t *testing.T, text string) *Manifest {
	t.Helper()
	r := &reader{Source: Source{Name: FileName, Dir: "/fleet"}}
	parsed, err := r.parseFiles([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	if len(parsed.RefusedSettings) == 0 {
		t.Fatal("no setting was refused")
	}
	return parsed.Resolve(nil)
}

func TestARoleStartsWithAKeyOfConfineOnlyIfItWasSyncedSo(t *testing.T) {
	const text = "roles: [{name: a, confine: true, settings: {sandbox: {excludedCommands: [docker]}}}]"
	role := parseDespiteSettings(t, text).Roles[0]
	if err := CheckSettingsAtStart(role, role.Policy); err != nil {
		t.Errorf("as it was synced: %v", err)
	}
	if CheckSettingsAtStart(role, policy.Policy{Confine: role.Confine}) == nil {
		t.Error("it starts with a key that was never synced")
	}
}

func TestARoleNeverStartsWithAValueThatVoidsItsSettings(t *testing.T) {
	for _, setting := range []string{"model: 5", "model: {a: b}", "hooks: []", "env: [A]"} {
		role := parseDespiteSettings(t, "defaults: {settings: {"+setting+"}}\nroles: [{name: a}]").Roles[0]
		if CheckSettingsAtStart(role, role.Policy) == nil {
			t.Errorf("it starts with %s", setting)
		}
	}
}

func TestManyRefusedSettingsLoseNoRole(t *testing.T) {
	const roles = 2 * MaxProblems
	var text strings.Builder
	text.WriteString("defaults: {confine: true, settings: {sandbox: {excludedCommands: [docker]}}}\nroles:\n")
	for i := range roles {
		fmt.Fprintf(&text, "- name: r%d\n", i)
	}
	if got := len(parseDespiteSettings(t, text.String()).Roles); got != roles {
		t.Errorf("got %d roles, want %d", got, roles)
	}
}
