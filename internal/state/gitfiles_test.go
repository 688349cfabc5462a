package state_test

import (
	"os"
	"path/filepath"
	"testing"

	"fleet/internal/confine"
	"fleet/internal/state"
	"fleet/internal/system/unixuser"
)

func TestOnlyTheRolesUserCanReadItsGitFiles(t *testing.T) {
	dir := state.Dir(filepath.Join(t.TempDir(), ".fleet"))
	store, err := dir.Acquire(t.Context(), state.Wait{})
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	owner := unixuser.Owner{UID: os.Geteuid(), GID: os.Getegid()}
	if unixuser.IsRoot() {
		owner = unixuser.Owner{UID: 4321, GID: 4321}
	}
	files := confine.GitFiles{Config: "[user]\n", Ignore: "x\n"}
	if err := store.WriteGitFiles("a", &owner, files); err != nil {
		t.Fatal(err)
	}
	config, ignore := confine.GitFilePaths(dir.GitFolder(), "a")
	if err := os.Chmod(config, 0o644); err != nil {
		t.Fatal(err)
	}
	if err := store.WriteGitFiles("a", &owner, files); err != nil {
		t.Fatal(err)
	}
	site, err := dir.WriteGitFilesOfRun("a", confine.Site{}, files)
	if err != nil {
		t.Fatal(err)
	}
	for path, uid := range map[string]int{config: owner.UID, ignore: owner.UID, site.GitConfigFile: os.Geteuid()} {
		info, err := os.Stat(path)
		if err != nil {
			t.Fatal(err)
		}
		if got := unixuser.OwnerOf(info).UID; info.Mode() != 0o600 || got != uid {
			t.Errorf("%s has mode %v and belongs to %d, want 0600 and %d", path, info.Mode(), got, uid)
		}
	}
}
