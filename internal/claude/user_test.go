package claude_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"fleet/internal/claude"
	"fleet/internal/policy"
	"fleet/internal/system/unixuser"
	"fleet/internal/verify/probe/probetest"
)

func TestUserFilesFollowTheEnvironmentThenTheRole(t *testing.T) {
	other, err := unixuser.Lookup("daemon")
	if err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		variable        string
		role            policy.Role
		settings, state string
	}{
		"home":     {settings: "/h/.claude/settings.json", state: "/h/.claude.json"},
		"variable": {variable: "/v", settings: "/v/settings.json", state: "/v/.claude.json"},
		"config_dir": {
			variable: "/v",
			role:     policy.Role{ConfigDir: "~/c"},
			settings: "/h/c/settings.json",
			state:    "/h/c/.claude.json",
		},
		"other user": {
			variable: "/v",
			role:     policy.Role{User: "daemon"},
			settings: other.Home + "/.claude/settings.json",
			state:    other.Home + "/.claude.json",
		},
		"their own home": {
			role:     policy.Role{User: "daemon", ConfigDir: "~/c"},
			settings: other.Home + "/c/settings.json",
			state:    other.Home + "/c/.claude.json",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("HOME", "/h")
			t.Setenv(claude.ConfigDirVar, c.variable)
			c.role.Dir = t.TempDir()
			user, err := claude.UserOf(&c.role)
			if user.SettingsPath() != c.settings || user.StatePath() != c.state {
				t.Errorf("got %s and %s, %v", user.SettingsPath(), user.StatePath(), err)
			}
		})
	}
}

func TestUserWithNoAccountIsAnError(t *testing.T) {
	_, err := claude.UserOf(&policy.Role{Name: "docs", User: "no-such-user"})
	if err == nil || !strings.Contains(err.Error(), `no account "no-such-user"`) {
		t.Errorf("got %v", err)
	}
}

func TestStateIsReadAsPeopleSaveIt(t *testing.T) {
	dir := probetest.Dir(t)
	user := claude.User{Home: dir}
	trusting := `{"projects": {"` + dir + `": {"hasTrustDialogAccepted": true}}}`
	for text, want := range map[string]bool{
		"":                           false,
		"\r\n":                       false,
		"{}":                         false,
		trusting:                     true,
		"\ufeff" + trusting + "\r\n": true,
	} {
		probetest.Put(t, user.StatePath(), text)
		if state, err := user.ReadState(); err != nil || state.Trusts(dir) != want {
			t.Errorf("%q: trusted is not %v, %v", text, want, err)
		}
	}
	probetest.Put(t, user.StatePath(), trusting[:20])
	if _, err := user.ReadState(); err == nil || !strings.Contains(err.Error(), user.StatePath()) {
		t.Errorf("a torn file: %v", err)
	}
}

func TestManagedDropInsFollowTheMainFileInOrder(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"20-b.json", "10-a.json", ".hidden.json", "notes.txt"} {
		probetest.Put(t, dir+"/managed-settings.d/"+name, "{}")
	}
	want := []string{
		dir + "/managed-settings.json",
		dir + "/managed-settings.d/10-a.json",
		dir + "/managed-settings.d/20-b.json",
	}
	if got, err := claude.ManagedFiles(dir); !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
	if err := os.RemoveAll(dir + "/managed-settings.d"); err != nil {
		t.Fatal(err)
	}
	if got, err := claude.ManagedFiles(dir); err != nil || !slices.Equal(got, want[:1]) {
		t.Errorf("with no drop-ins: %q, %v", got, err)
	}
}
