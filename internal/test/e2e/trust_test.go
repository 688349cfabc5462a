package e2e_test

import (
	"encoding/json"
	"os"
	"testing"

	"fleet/internal/verify/probe/probetest"
)

func TestOnlyTrustTrustsAndOnlyTheRolesNamed(t *testing.T) {
	t.Parallel()
	s := newSite(t, probetest.Build{}, "")
	s.put("fleet/manifest.yaml", "roles: [{name: docs}, {name: other}, {name: broken, config_dir: ~/broken}]")
	s.wantText(s.fleet(2, "trust", "other").stderr, "run fleet sync first")
	s.fleet(0, "sync")
	if s.exists(s.home + "/.claude.json") {
		t.Fatal("something was trusted unasked")
	}

	var got struct {
		Projects []struct {
			Path, Error string
			Changed     bool
		}
	}
	s.put("home/broken/.claude.json", "{")
	s.must(json.Unmarshal([]byte(s.fleet(2, "trust", "docs", "broken", "--json").stdout), &got))
	if p := got.Projects; len(p) != 2 || p[0].Path != s.dir || !p[0].Changed || p[1].Changed || p[1].Error == "" {
		t.Errorf("got %+v", p)
	}

	before, err := os.Stat(s.home + "/.claude.json")
	s.must(err)
	s.wantText(s.fleet(0, "trust", "docs").stdout, "docs: already trusted")
	if after, err := os.Stat(s.home + "/.claude.json"); err != nil || !os.SameFile(before, after) {
		t.Errorf("a second trust wrote the file; %v", err)
	}
	s.wantText(s.fleet(0, "trust", "other").stdout, "other: trusted")
}

func TestTrustNamesALockThatIsNeverReleased(t *testing.T) {
	t.Parallel()
	s := newSite(t, probetest.Build{}, "")
	s.fleet(0, "sync")
	s.must(os.Mkdir(s.home+"/.claude.json.lock", 0o700))
	s.wantText(s.fleet(2, "trust").stderr, "is locked", "hint: try again", s.home+"/.claude.json.lock")
}
