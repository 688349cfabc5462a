//go:build linux && sandbox

package e2e_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"fleet/internal/verify/probe/probetest"
)

func TestAConfinedRoleDoesNotStartWhereItCouldWriteTheStateOrAnotherRole(t *testing.T) {
	t.Parallel()
	s := newConfinedSite(t, probetest.Find(t, probetest.New), "confine: true")
	s.put("fleet/manifest.yaml", s.read("fleet/manifest.yaml")+"\n- name: other\n")
	s.fleet(0, "sync")
	s.wantText(s.fleet(2, "run", "docs", "--dir", "fleet/roles", "--json").stderr, "role other")
	s.wantText(s.fleet(2, "run", "docs", "--dir", "fleet/.fleet", "--json").stderr, "fleet's state")

	s.edit("confine: true", "confine: {write: ['"+s.top+"/fleet/roles']}")
	s.fleet(0, "sync")
	s.wantText(s.fleet(2, "run", "docs", "--json").stderr, "role other")
	s.wantText(s.fleet(1, "check").stdout, "sandbox-loose", "role other")
}

func TestAConfinedRoleDoesNotStartWhereEveryCommandWouldFail(t *testing.T) {
	t.Parallel()
	s := newConfinedSite(t, probetest.Find(t, probetest.Old), "confine: true")
	s.fleet(0, "run", "docs", "--json")

	s.tmp = filepath.Dir(s.put(strings.Repeat("long", 20)+"/file", ""))
	s.wantText(s.fleet(2, "run", "docs", "--json").stderr, "TMPDIR is too long")

	s.wrap = []string{"unshare", "--map-root-user"}
	s.wantText(s.fleet(2, "run", "docs", "--json").stderr, "does not work as root")
}

func TestConfinedGitKeepsTheUsersHooksAndTheRepositorysIgnores(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newConfinedSite(t, build, scriptRunner)
		s.put("home/.gitconfig", "[user]\nname = test\nemail = test@example.invalid\n[core]\nhooksPath = ~/.githooks\n")
		hook := s.put("home/dotfiles/hooks/pre-commit", "#!/bin/sh\necho the hook refuses; exit 1\n")
		s.must(os.Symlink(filepath.Dir(hook), s.home+"/.githooks"))
		clone := filepath.Dir(s.put("clone/.envrc", "dummy-secret"))
		probetest.Shell(t, clone, "git init -q && git config core.excludesFile "+s.put("ignores", ".envrc\n"))

		printed := s.runScript(s.runIn(clone), clone, "git add -A; git ls-files; git commit -m work")
		s.wantText(printed, "try.sh", "the hook refuses")
		if strings.Contains(printed, ".envrc") {
			t.Errorf("git added an ignored file:\n%s", printed)
		}

		probetest.Shell(t, clone, "git config core.excludesFile "+s.put("home/secret", "dummy-secret\n"))
		s.wantText(s.fleet(2, "run", "docs", "--dir", clone, "--json").stderr, "git would skip", "confine.read")
	})
}
