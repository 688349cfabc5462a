package state_test

import (
	"os"
	"path/filepath"
	"testing"

	"fleet/internal/state"
)

func TestOneRolesRecordIsFoundWhateverItsFolderIsCalled(t *testing.T) {
	top := t.TempDir()
	dir := state.Dir(filepath.Join(top, ".fleet"))
	const lines = `{"role":"a","dir":"roles/a \"b\" <é>\\","policy":{},"seal":"quoted"}
{"role":"b","dir":"/srv/b","policy":{},"seal":"outside"}
{"role":"c","dir":".","policy":{},"seal":"top"}
`
	if err := os.Mkdir(string(dir), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(string(dir), "written.jsonl"), []byte(lines), 0o600); err != nil {
		t.Fatal(err)
	}
	marks := map[string]string{filepath.Join(top, `roles/a "b" <é>\`): "quoted", "/srv/b": "outside", top: "top"}
	for folder, want := range marks {
		record, err := dir.ReadRecord()
		if err != nil {
			t.Fatal(err)
		}
		if got := record.Get(folder); got == nil || got.Fingerprint != want {
			t.Errorf("the record of %s is %+v, want the line marked %s", folder, got, want)
		}
	}
}
