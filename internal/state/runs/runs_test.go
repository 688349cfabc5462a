package runs_test

import (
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
	path, err := folder.Register("first", "/work", allowing("Bash(git log *)"))
	if err != nil {
		t.Fatal(err)
	}
	return folder, path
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
	if ended, err := folder.Revoke(allowing("Bash(git *)")); ended != 0 || err != nil || !exists(path) {
		t.Errorf("a wider policy ended %d runs: %v", ended, err)
	}
	narrower := allowing("Bash(git log -1)")
	if count, err := folder.CountOutdated(narrower); count != 1 || err != nil {
		t.Errorf("%d runs are outdated: %v", count, err)
	}
	if ended, err := folder.Revoke(narrower); ended != 1 || err != nil || exists(path) {
		t.Errorf("a narrower policy ended %d runs: %v", ended, err)
	}
	if ended, err := folder.Revoke(narrower); ended != 0 || err != nil {
		t.Errorf("%d runs were ended twice: %v", ended, err)
	}
}

func TestARunThatCannotBeReadIsRevoked(t *testing.T) {
	folder, path := register(t)
	put(t, path, "garbage")
	if _, err := folder.Revoke(allowing("Bash")); err != nil || exists(path) {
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
	if _, err := folder.Register("second", "/work", policy.Policy{}); err != nil || exists(ended) {
		t.Errorf("the file of the run that ended was kept: %v", err)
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
	if _, err := folder.Revoke(policy.Policy{}); err == nil {
		t.Error("runs that could not be listed were reported as revoked")
	}
}
