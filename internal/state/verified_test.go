package state_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"fleet/internal/state"
)

func TestEveryBuildThatPassedIsRememberedUntilItFails(t *testing.T) {
	t.Parallel()
	dir := state.Dir(filepath.Join(t.TempDir(), "state"))
	store, err := dir.Acquire(t.Context(), state.Wait{})
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	for _, step := range []struct {
		version string
		passed  bool
		want    []string
	}{
		{version: "2.1.358", passed: true, want: []string{"2.1.358"}},
		{version: "2.1.282", passed: true, want: []string{"2.1.358", "2.1.282"}},
		{version: "2.1.400", passed: false, want: []string{"2.1.358", "2.1.282"}},
		{version: "2.1.358", passed: false, want: []string{"2.1.282"}},
		{version: "2.1.282", passed: false, want: nil},
	} {
		result := state.Verification{Dir: "/srv/r", Version: step.version, Policy: "p", Passed: step.passed}
		if err := store.SaveVerified([]state.Verification{result}); err != nil {
			t.Fatal(err)
		}
		if got := dir.Verified().Builds("/srv/r", "p"); !slices.Equal(got, step.want) {
			t.Errorf("after %+v: got %q", step, got)
		}
	}
}

func TestThePassesOfEarlierReleasesOpenBesideNewOnes(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	const text = `{"/a": "1", "/b": ["1", "2", {"version": "3", "policy": "p"}]}`
	if err := os.WriteFile(filepath.Join(dir, "verified.json"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	verified := state.Dir(dir).Verified()
	if got := verified.Builds("/b", ""); !slices.Equal(got, []string{"1", "2"}) {
		t.Errorf("the passes with no policy are %q", got)
	}
	if got := verified.Builds("/b", "p"); !slices.Equal(got, []string{"3"}) {
		t.Errorf("the passes of the policy are %q", got)
	}
}
