package check_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"fleet/internal/check"
	"fleet/internal/system/realpath"
	"fleet/internal/system/unixuser"
	"fleet/internal/verify/probe/probetest"
)

func TestAnOrdinaryRoleGivesNoFinding(t *testing.T) {
	t.Parallel()
	role := rules([]string{
		"Bash(go test ./...)", "Bash(git commit *)",
	}, []string{"Edit(/src/**)", "Read(./.env)", "Bash(npm publish:*)", "mcp__*"})
	for _, git := range []bool{false, true} {
		if found, exit := (setup{role: role, git: git}).build(t).check(); len(found) > 0 || exit != 0 {
			t.Errorf("in git: %v; exits %d with %+v", git, exit, found)
		}
	}
}

func TestTheExampleFleetGivesNoFindingButTrust(t *testing.T) {
	t.Parallel()
	repository, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	f := newFixture(t, probetest.Dir(t))
	if err := os.CopyFS(f.root+"/fleet/roles", os.DirFS(repository+"/roles")); err != nil {
		t.Fatal(err)
	}
	// A user copies only the manifest and the roles, as the guide to installing says.
	text, err := os.ReadFile(repository + "/manifest.yaml")
	if err != nil {
		t.Fatal(err)
	}
	f.put("fleet/manifest.yaml", string(text))
	f.put("sandbox/gh", "#!/bin/sh\n") // That folder is on PATH, and check only looks for the program.
	probetest.Shell(t, f.root+"/fleet", "git init -q; git add .; git commit -qm start")
	flags := []string{"--hook", probetest.Program(t, "fleet-hook"), "--managed-dir", f.root + "/managed"}
	f.run(append(flags, "sync")...)
	if found, _ := f.check(flags...); len(found) != 1 || found[0].Code != check.Untrusted {
		t.Errorf("found %+v", found)
	}
}

func TestASharedCauseIsOneFinding(t *testing.T) {
	t.Parallel()
	found, _ := setup{
		defaults: "deny: [Write(/x)]",
		files:    files{userSettings: allowsCurl, "config/agents/e.md": editor},
	}.build(t).check()
	lacksARole := func(f finding) bool { return !slices.Equal(f.Roles, []string{"b", "a"}) }
	if len(found) != 3 || slices.ContainsFunc(found, lacksARole) {
		t.Errorf("found %+v", found)
	}
}

func TestARoleIsCheckedAsItsOwnUser(t *testing.T) {
	t.Parallel()
	const open = "chmod 755 . bin fleet fleet/roles " + roleDir + " " + dotClaude + " bin/fleet-hook; " +
		"chmod 644 " + ownSettings + "; chmod 777 fleet/.fleet/log/a; "
	other := "nobody"
	if a, _ := unixuser.Lookup(other); a.IsSelf() {
		other = "daemon"
	}
	for damage, want := range map[string]check.Code{
		"true":                         "",
		"chmod 700 bin/fleet-hook":     check.HookBroken,
		"chmod 700 bin":                check.HookBroken,
		"chmod 700 fleet/roles":        check.SettingsDropped,
		"chmod 555 fleet/.fleet/log/a": check.LogUnwritable,
		"chmod 700 fleet/.fleet":       check.LogUnwritable,
	} {
		f := setup{role: "user: " + other, after: open + damage}.buildIn(t, reachableDir(t))
		found, _ := f.check()
		ok := len(found) == 0
		if want != "" {
			ok = len(found) == 1 && found[0].Code == want && slices.Equal(found[0].Roles, []string{"a"})
		}
		if !ok {
			t.Errorf("after %s: %+v, want %q", damage, found, want)
		}
		probetest.Shell(t, f.root, open)
	}
}

// reachableDir returns a scratch folder that another user can get to, which the
// test's own need not be.
func reachableDir(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp("/tmp", "fleet-check") //nolint:usetesting // See above.
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return realpath.Of(dir)
}

func TestARoleInItsUsersHomeDoesNotWidenItself(t *testing.T) {
	t.Parallel()
	s := setup{
		role:  "config_dir: roles/a/.claude, allow: [Edit(/docs/**)]",
		after: "cp config/.claude.json " + dotClaude,
	}
	if found, _ := s.build(t).check(); len(found) > 0 {
		t.Errorf("found %+v", found)
	}
}
