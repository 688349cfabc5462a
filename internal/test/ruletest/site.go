// Package ruletest puts calls to a real build under a policy, so that a test can hold
// the build's verdicts against the model's.
package ruletest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"fleet/internal/rule"
	"fleet/internal/system/realpath"
	"fleet/internal/verify/probe/probetest"
)

// Site is a scratch folder that holds a trusted project and a home. It serves one
// [Site.Judge] at a time.
type Site struct {
	// Root holds the project and the home, and has room for files outside both.
	Root string
	// Place describes the site to the model.
	Place rule.Place
}

// NewSite returns a site with an empty project. It ends with the test.
func NewSite(tb testing.TB) Site {
	tb.Helper()
	root := probetest.Dir(tb)
	s := Site{Root: root, Place: rule.Place{
		Project: filepath.Join(root, "project"),
		Home:    filepath.Join(root, "home"),
		Resolve: realpath.Of,
	}}
	probetest.Trust(tb, s.Place.Home, s.Place.Project)
	must(tb, os.Mkdir(s.Place.Project, 0o700))
	return s
}

// NewSampleSite returns a site with the files that generated calls name. Calls also name some that are missing.
func NewSampleSite(tb testing.TB) Site {
	tb.Helper()
	site := NewSite(tb)
	site.Plant(tb,
		"go.mod", "README.md", ".env", "src/main.go", "src/util/text.go", "docs/guide.md", "keys/api.key", "out/log",
		"../shared/notes.md", "../data/rows.csv", "vault -> ../shared",
	)
	return site
}

// Plant makes files, given by paths from the project. "a/" is a folder, and "a -> b" a symlink.
func (s Site) Plant(tb testing.TB, files ...string) {
	tb.Helper()
	for _, file := range files {
		name, target, isLink := strings.Cut(file, " -> ")
		path := filepath.Join(s.Place.Project, name)
		must(tb, os.MkdirAll(filepath.Dir(path), 0o700))
		switch {
		case isLink:
			must(tb, os.Symlink(target, path))
		case strings.HasSuffix(name, "/"):
			must(tb, os.MkdirAll(path, 0o700))
		default:
			probetest.Put(tb, path, "text\n")
		}
	}
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
