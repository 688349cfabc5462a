package manifest

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAChangeAmongTheIncludedFilesIsNoticed(t *testing.T) {
	edits := map[string]func(dir string) error{
		"edited":  func(dir string) error { return os.WriteFile(dir+"/a.yaml", []byte("roles: [{name: b}]"), 0o644) },
		"added":   func(dir string) error { return os.WriteFile(dir+"/b.yaml", []byte("roles: []"), 0o644) },
		"removed": func(dir string) error { return os.Remove(dir + "/a.yaml") },
	}
	for name, edit := range edits {
		t.Run(name, func(t *testing.T) {
			src := sourcesOnDisk(t, map[string]string{"teams/a.yaml": "roles: [{name: a}]"})
			m, err := src.Parse([]byte("include: [teams/*.yaml]"))
			if err != nil || m.IncludesMayHaveChanged() {
				t.Fatalf("nothing has changed yet; the error is %v", err)
			}
			if err := edit(filepath.Join(src.Dir, "teams")); err != nil {
				t.Fatal(err)
			}
			if !m.IncludesMayHaveChanged() {
				t.Error("the change was not noticed")
			}
		})
	}
}

func TestRolesThatDependOnTheStateAreReadAgain(t *testing.T) {
	src := sourcesOnDisk(t, map[string]string{"a.yaml": "roles: [{name: a}]", "b.yaml": "roles: [{name: a}]"})
	m, err := src.Parse([]byte("include: [a.yaml, b.yaml]"))
	if err != nil || !m.IncludesMayHaveChanged() {
		t.Errorf("another sync could have given the role to the other file; the error is %v", err)
	}
}
