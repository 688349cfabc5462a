package state

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"fleet/internal/policy"
	"fleet/internal/rule"
)

func readBack(t *testing.T, dir Dir, data []byte) *Record {
	t.Helper()
	if err := os.WriteFile(dir.path(recordName), data, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(dir.path(versionName), fmt.Appendln(nil, Version), 0o600); err != nil {
		t.Fatal(err)
	}
	record, err := dir.ReadRecord()
	if err != nil {
		t.Fatal(err)
	}
	return record
}

func TestWhatRolesShareIsStoredOnceAndReadBackWhole(t *testing.T) {
	dir := Dir(t.TempDir())
	files := Extras{Files: []WrittenFile{{Path: "shared.md", Hash: "1"}}}
	with := func(settings []policy.Setting, denies ...string) policy.Policy {
		return policy.Policy{Deny: rule.ParseAll(denies...), Settings: settings}
	}
	roles := map[string]*Written{
		"a": {Policy: with(policy.BuiltInSettings, "Read(a)", "Bash(sudo *)", "WebFetch"), Extras: files},
		"b": {Policy: with(policy.BuiltInSettings, "Bash(sudo *)", "WebFetch"), Extras: files},
		"c": {Policy: with(policy.BuiltInSettings[:1], "Read(c)", "Bash(sudo *)", "WebFetch")},
		"d": {Policy: with(nil, "WebFetch", "Read(c)")},
		"e": {},
	}
	record := newRecord()
	for name, written := range roles {
		written.Origin.Manifest = "manifest.yaml"
		record.Set(Target{Role: name, Dir: filepath.Join("/srv", name)}, written)
	}
	data, err := dir.encodeRecord(record)
	if err != nil {
		t.Fatal(err)
	}
	for _, shared := range []string{"sudo", "shared.md"} {
		if count := strings.Count(string(data), shared); count != 1 {
			t.Errorf("%s is stored %d times", shared, count)
		}
	}
	read := readBack(t, dir, data)
	for name, want := range roles {
		if got := read.Get(filepath.Join("/srv", name)); got == nil || !got.equal(want) {
			t.Errorf("role %s is read back as %+v, want %+v", name, got, want)
		}
	}
}

func TestALineThatSharesWhatNoLineHoldsIsDamage(t *testing.T) {
	const first = `{"role":"a","dir":"/a","policy":{"deny":["Bash"]}}` + "\n"
	for _, text := range []string{
		`{"role":"b","dir":"/b","policy":{},"shares_files":true}`,
		first + `{"role":"b","dir":"/b","policy":{},"shared_denies":2}`,
		first + `{"role":"b","dir":"/b","policy":{},"shared_denies":-1}`,
	} {
		if record := readBack(t, Dir(t.TempDir()), []byte(text)); len(record.Warnings) == 0 {
			t.Errorf("this was taken for a sound record: %s", text)
		}
	}
}
