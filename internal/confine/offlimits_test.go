package confine_test

import (
	"os"
	"path/filepath"
	"testing"

	"fleet/internal/confine"
	"fleet/internal/policy"
	"fleet/internal/system/realpath"
)

// scratch returns the real path of a new folder that holds the named files.
func scratch(t *testing.T, files ...string) string {
	t.Helper()
	top := realpath.Of(t.TempDir())
	for _, name := range files {
		path := filepath.Join(top, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte("text\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return top
}

func symlink(t *testing.T, target, path string) {
	t.Helper()
	if err := os.Symlink(target, path); err != nil {
		t.Fatal(err)
	}
}

func TestNoWritableFolderOverlapsTheStateOrAnotherRole(t *testing.T) {
	t.Parallel()
	top := scratch(t, "roles/own/file", "roles/other/file", "roles/linked/file", "dotfiles/linked/settings.json")
	symlink(t, top+"/roles", top+"/link")
	symlink(t, top+"/dotfiles/linked", top+"/roles/linked/.claude")
	own := &policy.Role{Name: "own", Dir: top + "/roles/own", ConfigDir: top + "/shared"}
	offLimits := confine.NewOffLimits(top+"/var/state", []*policy.Role{
		own,
		{Name: "other", Dir: top + "/roles/other", ConfigDir: top + "/config"},
		{Name: "linked", Dir: top + "/roles/linked", ConfigDir: top + "/shared"},
	})
	for folder, want := range map[string]string{
		"roles/own":                  "",
		"roles/other/outbox":         "",
		"roles/otherwise":            "",
		"shared":                     "",
		"roles":                      "the folder of role other",
		"link":                       "the folder of role other",
		"roles/other":                "the folder of role other",
		"roles/other/.claude/agents": "the settings of role other",
		"dotfiles":                   "the settings of role linked",
		"config":                     "the config_dir of role other",
		"var":                        "fleet's state",
		"var/state":                  "fleet's state",
		"var/state/log":              "fleet's state",
	} {
		path := filepath.Join(top, folder)
		asLaunchFolder, _ := offLimits.Overlap(own, confine.Filesystem{}, path)
		asWritable, _ := offLimits.Overlap(own, confine.Filesystem{AllowWrite: []string{path}}, own.Dir)
		if asLaunchFolder.Place != want || asWritable.Place != want {
			t.Errorf("%s overlaps %q and %q, want %q", folder, asLaunchFolder.Place, asWritable.Place, want)
		}
	}
}

func TestTheManifestIsExposedUnlessAFolderAroundItIsGuarded(t *testing.T) {
	t.Parallel()
	top := scratch(t, "real/manifest.yaml", "fleet/file")
	symlink(t, top+"/real/manifest.yaml", top+"/fleet/manifest.yaml")
	sources := confine.SourcesOf([]string{top + "/fleet/manifest.yaml"})
	for _, row := range []struct {
		write, guard string
		want         bool
	}{
		{write: "/cache", guard: "/other", want: false},
		{write: "/real", guard: "/other", want: true},
		{write: "/fleet", guard: "/fleet/manifest.yaml", want: true},
		{write: "/fleet", guard: "/fleet", want: false},
	} {
		files := confine.Filesystem{AllowWrite: []string{top + row.write}, DenyWrite: []string{top + row.guard}}
		if _, got := confine.Exposed(files, top+"/work", sources); got != row.want {
			t.Errorf("%+v: got %v", row, got)
		}
	}
}
