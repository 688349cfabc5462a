package fleet_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"fleet/internal/check"
	"fleet/internal/fleet"
	"fleet/internal/state"
	"fleet/internal/state/runs"
)

// openRoles saves a manifest with these roles in dir, and opens it.
func openRoles(t *testing.T, dir, roles string) *fleet.Fleet {
	t.Helper()
	t.Setenv("HOME", filepath.Join(dir, "home"))
	path := filepath.Join(dir, "manifest.yaml")
	text := "options: {managed_dir: managed, hook: ./no-hook}\nroles: " + roles
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	f, err := fleet.Open(fleet.Config{Manifest: path, Flags: pflag.NewFlagSet("fleet", pflag.ContinueOnError)}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func syncWithoutHook(t *testing.T, f *fleet.Fleet) {
	t.Helper()
	if _, err := fleet.Sync(t.Context(), f, fleet.SyncOptions{Force: true}); err != nil {
		t.Fatal(err)
	}
}

func TestASlowSyncDoesNotUndoANewerOne(t *testing.T) {
	dir := t.TempDir()
	older := openRoles(t, dir, "[{name: r}]")
	syncWithoutHook(t, openRoles(t, dir, "[{name: r, deny: [WebSearch]}]"))
	syncWithoutHook(t, older)
	data, err := os.ReadFile(older.Roles[0].SettingsPath())
	if err != nil || !strings.Contains(string(data), `"WebSearch"`) {
		t.Errorf("the deny is gone: %s, %v", data, err)
	}
}

func TestASlowForgetDoesNotUnlockARoleThatCameBack(t *testing.T) {
	dir := t.TempDir()
	older := openRoles(t, dir, "[]")
	syncWithoutHook(t, openRoles(t, dir, "[{name: r}]"))
	_, err := fleet.Forget(t.Context(), older, []string{"r"}, fleet.ForgetOptions{Unlock: true})
	if err == nil || !strings.Contains(err.Error(), "still in the manifest") {
		t.Errorf("got %v", err)
	}
}

func TestARunThatKeepsALostAllowFailsStatusAndCheckUntilASync(t *testing.T) {
	dir := t.TempDir()
	wider := openRoles(t, dir, "[{name: r, allow: [WebSearch]}]").Roles[0]
	f := openRoles(t, dir, "[{name: r}]")
	syncWithoutHook(t, f)
	// This is what a sync leaves if it is killed before it revokes runs.
	live, err := runs.Of(f.State(), "r").Begin(t.Context(), runs.Start{ID: "one", Pinned: wider.Policy}, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer live.Abandon()
	for _, wantFine := range []bool{false, true} {
		f = openRoles(t, dir, "[{name: r}]")
		status, err := fleet.Status(t.Context(), f)
		if err != nil {
			t.Fatal(err)
		}
		if status.Fine() != wantFine {
			t.Errorf("status is fine: %v, want %v", status.Fine(), wantFine)
		}
		report, err := fleet.Check(t.Context(), f)
		if err != nil {
			t.Fatal(err)
		}
		found := slices.ContainsFunc(report.Findings, func(f check.Finding) bool { return f.Code == check.OutOfSync })
		if found == wantFine {
			t.Errorf("check finds out-of-sync: %v, want %v", found, !wantFine)
		}
		syncWithoutHook(t, f)
	}
}

func TestAPassBelongsToOnePolicy(t *testing.T) {
	dir := t.TempDir()
	f := openRoles(t, dir, "[{name: r}]")
	store, err := f.State().Acquire(t.Context(), state.Wait{})
	if err != nil {
		t.Fatal(err)
	}
	role := f.Roles[0]
	id := state.IdentifyPolicy(role.Policy, role.GuardsMode())
	err = store.SaveVerified([]state.Verification{{Dir: role.Dir, Version: "2.1.358", Policy: id, Passed: true}})
	store.Close()
	if err != nil {
		t.Fatal(err)
	}
	for roles, want := range map[string]int{
		"[{name: r}]":                       1,
		"[{name: r, allow: [WebSearch]}]":   0,
		"[{name: r, deny: [WebSearch]}]":    0,
		"[{name: r, settings: {model: m}}]": 0,
	} {
		syncWithoutHook(t, openRoles(t, dir, roles))
		status, err := fleet.Status(t.Context(), openRoles(t, dir, roles))
		if err != nil {
			t.Fatal(err)
		}
		if got := status.Roles[0].Verified; len(got) != want {
			t.Errorf("%s is verified on %q", roles, got)
		}
	}
}

func TestAPassBelongsToTheServersThatItWasMadeWith(t *testing.T) {
	dir := t.TempDir()
	const verified = "[{name: r, servers: {s: {command: [/bin/cat]}}}]"
	f := openRoles(t, dir, verified)
	syncWithoutHook(t, f)
	store, err := f.State().Acquire(t.Context(), state.Wait{})
	if err != nil {
		t.Fatal(err)
	}
	record, err := store.ReadRecord()
	if err != nil {
		t.Fatal(err)
	}
	role := f.Roles[0]
	id := state.IdentifyPolicy(role.Policy, role.GuardsMode()).With(record.Extras(role.Dir))
	err = store.SaveVerified([]state.Verification{{Dir: role.Dir, Version: "2.1.358", Policy: id, Passed: true}})
	store.Close()
	if err != nil {
		t.Fatal(err)
	}
	for roles, want := range map[string]int{verified: 1, "[{name: r, servers: {s: {command: [/bin/true]}}}]": 0} {
		syncWithoutHook(t, openRoles(t, dir, roles))
		status, err := fleet.Status(t.Context(), openRoles(t, dir, roles))
		if err != nil {
			t.Fatal(err)
		}
		if got := status.Roles[0].Verified; len(got) != want {
			t.Errorf("%s is verified on %q", roles, got)
		}
	}
}
