//go:build linux && sandbox

package e2e_test

import (
	"strings"
	"testing"

	"fleet/internal/verify/probe"
	"fleet/internal/verify/probe/probetest"
)

func TestOneRoundOfSuggestLetsAConfinedRoleRunNewCommandsAndOpensOnlyANamedHost(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		s := newConfinedSite(t, build, "confine: true")
		first := s.run()
		for _, command := range []string{"rm a", "rm b", "mv c d", "touch e", "sh -c 'touch f'", "git reset --hard"} {
			s.wantRefused(first, probe.Main, probe.Bash(command))
		}
		s.wantRefused(first, probe.Main, probe.Write(s.dir+"/src/a.txt", "a"))
		s.must(first.Close())
		s.wantText(s.fleet(0, "suggest", "docs", "--write").stdout, "reach no host")
		s.fleet(0, "sync")

		second := s.run()
		probetest.Try(t, second, probe.Main, probe.Write(s.dir+"/docs/b.txt", "b"))
		probetest.Try(t, second, probe.Main, probe.Bash(`for f in docs/*; do cp "$f" copy; done; touch ../outside`))
		if !s.exists(s.dir+"/copy") || s.exists(s.dir+"/../outside") {
			t.Errorf("a new command did not run, or left the sandbox, under\n%s", s.read("fleet/manifest.yaml"))
		}
		// The sandbox's proxy refuses these names without looking them up.
		probetest.Try(t, second, probe.Main, probe.Bash("curl -s http://packages.test/; curl -s http://stranger.test/"))
		s.must(second.Close())

		s.wantText(s.fleet(0, "suggest", "docs", "--write").stdout, "- stranger.test:80")
		s.fleet(2, "suggest", "docs", "--write", "--domain", "unseen.test")
		s.fleet(2, "suggest", "docs", "--domain", "stranger.test")
		s.fleet(0, "suggest", "docs", "--write", "--domain", "packages.test")
		manifest := s.read("fleet/manifest.yaml")
		if strings.Count(manifest, ".test") != 1 || !strings.Contains(manifest, "- packages.test:80") {
			t.Errorf("want the named host alone in\n%s", manifest)
		}
	})
}
