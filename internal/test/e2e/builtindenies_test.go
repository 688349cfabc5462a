package e2e_test

import (
	"strings"
	"testing"

	"fleet/internal/verify/probe/probetest"
)

// No build offers ClaudeDesign without an account, so Read shows that a deny with such a wildcard holds.
func TestABuildHasNoComplaintOfTheBuiltInDenies(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		for keys, offered := range map[string]bool{"": true, "deny: [Read*]": false} {
			s := newLockedSite(t, build, keys)
			run := s.play(s.command("run", "docs", "--", "-p", "Go"))
			if run.code != 0 || strings.Contains(run.stderr, "Permission") || run.last.Offers("Read") != offered {
				t.Errorf("with %q, the run gave %+v", keys, run)
			}
		}
	})
}
