package runs_test

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"testing"

	"fleet/internal/policy"
	"fleet/internal/rule"
	"fleet/internal/state"
	"fleet/internal/state/runs"
)

func allowing(text string) policy.Policy {
	return policy.Policy{Allow: []rule.Rule{rule.Parse(text)}}
}

// register records the test's own process as a run that may use git.
func register(t *testing.T) (folder runs.Folder, path string) {
	t.Helper()
	folder = runs.Of(state.Dir(t.TempDir()), "a")
	live := begin(t, folder, runs.Start{ID: "first", Dir: "/work", Pinned: allowing("Bash(git log *)")})
	return folder, live.Path()
}

func begin(t *testing.T, folder runs.Folder, start runs.Start) *runs.Live {
	t.Helper()
	live, err := folder.Begin(t.Context(), start, 0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(live.Abandon)
	return live
}

func put(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func TestARunIsRevokedOnlyIfItsRoleLostSomething(t *testing.T) {
	folder, path := register(t)
	if ended, err := folder.Revoke(allowing("Bash(git *)"), state.Extras{}); ended != 0 || err != nil || !exists(path) {
		t.Errorf("a wider policy ended %d runs: %v", ended, err)
	}
	narrower := allowing("Bash(git log -1)")
	if count, err := folder.CountOutdated(narrower, state.Extras{}); count != 1 || err != nil {
		t.Errorf("%d runs are outdated: %v", count, err)
	}
	if ended, err := folder.Revoke(narrower, state.Extras{}); ended != 1 || err != nil || exists(path) {
		t.Errorf("a narrower policy ended %d runs: %v", ended, err)
	}
	if ended, err := folder.Revoke(narrower, state.Extras{}); ended != 0 || err != nil {
		t.Errorf("%d runs were ended twice: %v", ended, err)
	}
}

func TestARunThatCannotBeReadIsRevoked(t *testing.T) {
	folder, path := register(t)
	put(t, path, "garbage")
	if _, err := folder.Revoke(allowing("Bash"), state.Extras{}); err != nil || exists(path) {
		t.Errorf("the run was not revoked: %v", err)
	}
}

func TestARunThatEndedIsNoAgentAndTheNextStartRemovesIt(t *testing.T) {
	folder, _ := register(t)
	ended := filepath.Join(folder.Path(), "ended.json")
	put(t, ended, `{"pid": 1, "process": "of an earlier boot", "started": "2020-01-01T00:00:00Z"}`)
	agents, err := folder.Agents()
	if err != nil || len(agents) != 1 || agents[0].PID != os.Getpid() || agents[0].Dir != "/work" {
		t.Errorf("the agents are %+v: %v", agents, err)
	}
	begin(t, folder, runs.Start{ID: "second"})
	if exists(ended) {
		t.Error("the file of the run that ended was kept")
	}
}

func TestAFolderOfRunsThatIsASymlinkIsRefused(t *testing.T) {
	folder, _ := register(t)
	moved := filepath.Join(t.TempDir(), "runs")
	if err := os.Rename(folder.Path(), moved); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(moved, folder.Path()); err != nil {
		t.Fatal(err)
	}
	if _, err := folder.Revoke(policy.Policy{}, state.Extras{}); err == nil {
		t.Error("runs that could not be listed were reported as revoked")
	}
}

func TestARunEndsWhenItsRoleLosesAServerOrAGrantingFile(t *testing.T) {
	folder := runs.Of(state.Dir(t.TempDir()), "a")
	synced := state.Extras{
		Servers: map[string]string{"db": "1"},
		Files:   []state.WrittenFile{{Path: "run.sh", Hash: "1", Grants: true}, {Path: "notes.md", Hash: "1"}},
	}
	for _, test := range []struct {
		name  string
		now   state.Extras
		ended int
	}{
		{name: "server removed", now: state.Extras{Files: synced.Files}, ended: 1},
		{name: "changed", now: state.Extras{Files: synced.Files, Servers: map[string]string{"db": "2"}}, ended: 1},
		{name: "script removed", now: state.Extras{Servers: synced.Servers, Files: synced.Files[1:]}, ended: 1},
		{name: "text removed", now: state.Extras{Servers: synced.Servers, Files: synced.Files[:1]}},
	} {
		begin(t, folder, runs.Start{ID: rand.Text(), Grants: synced.Grants()})
		if ended, err := folder.Revoke(policy.Policy{}, test.now); ended != test.ended || err != nil {
			t.Errorf("%s: %d runs ended, want %d; error %v", test.name, ended, test.ended, err)
		}
	}
}

func TestARunEndsWhenAVariableThatItHoldsBecomesASecret(t *testing.T) {
	folder := runs.Of(state.Dir(t.TempDir()), "a")
	begin(t, folder, runs.Start{ID: rand.Text(), Variables: []string{"PATH", "DESK_PASS"}})
	for _, test := range []struct {
		secret policy.Secret
		ended  int
	}{
		{secret: policy.Secret{File: "/keys/desk"}},
		{secret: policy.Secret{Env: "OTHER"}},
		{secret: policy.Secret{Env: "DESK_PASS"}, ended: 1},
	} {
		now := state.Extras{Run: policy.RunPolicy{Secrets: []policy.Secret{test.secret}}}
		if ended, err := folder.Revoke(policy.Policy{}, now); ended != test.ended || err != nil {
			t.Errorf("%+v: %d runs ended, want %d; error %v", test.secret, ended, test.ended, err)
		}
	}
}
