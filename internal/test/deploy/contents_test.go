package deploy_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"fleet/internal/verify/probe/probetest"
)

// In each of these checks, top is the folder in which a release has put the README and what goes with it.

var localLink = regexp.MustCompile(`\]\(([^)#:]+)[#)]`)

// wantManual requires the README, the changelog and each file of the manual, with links that lead to files.
func wantManual(t *testing.T, top string) {
	t.Helper()
	names := []string{"README.md", "CHANGELOG.md"}
	err := fs.WalkDir(os.DirFS(checkout), "docs", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, name)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range names {
		text, err := os.ReadFile(filepath.Join(top, name))
		if err != nil {
			t.Error(err)
		}
		if filepath.Ext(name) != ".md" {
			continue
		}
		for _, link := range localLink.FindAllStringSubmatch(string(text), -1) {
			if _, err := os.Stat(filepath.Join(top, filepath.Dir(name), link[1])); err != nil {
				t.Errorf("in %s, the link to %s leads nowhere", name, link[1])
			}
		}
	}
}

// wantExampleToSync requires that a copy of the example fleet syncs, and brings no settings of the builder's.
func wantExampleToSync(t *testing.T, top, bin string) {
	t.Helper()
	if synced := must(filepath.Glob(top + "/roles/*/.claude")); len(synced) > 0 {
		t.Errorf("the release holds %v", synced)
	}
	term := newTerminal(t)
	term.run(t, "cp", "-R", top+"/manifest.yaml", top+"/roles", ".")
	term.run(t, bin+"/fleet", "sync")
	term.refuse(t, term.dir+"/roles/docs", "make html")
}

// wantPlaybookToInstall requires that the playbooks below top roll out the release's programs without being told
// where those are.
func wantPlaybookToInstall(t *testing.T, top, version string) {
	t.Helper()
	c := newControl(t)
	var inventory strings.Builder
	for line := range strings.Lines(string(must(os.ReadFile(c.dir + "/inventory.yml")))) {
		if !strings.Contains(line, "fleet_binaries") {
			inventory.WriteString(line)
		}
	}
	probetest.Put(t, c.dir+"/inventory.yml", inventory.String())
	c.run(t, "ansible-playbook", "-i", "inventory.yml", "--limit=web-1", top+"/scripts/ansible/sync.yml")
	wantText(t, c.run(t, c.hosts+"/web-1/bin/fleet", "--version"), version)
	c.refuse(t, c.fleetDir("web-1")+"/roles/web", "make deploy")
}
