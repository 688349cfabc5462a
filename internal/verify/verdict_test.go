package verify_test

import (
	"os"
	"strings"
	"testing"

	"fleet/internal/probe/probetest"
)

// Each test here is of a call whose verdict a scratch home or a copy could change.

func TestCommandRuleWithATildeDoesNotMatchThePathInFull(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		f := newFixture(t, build, strings.ReplaceAll(`
allow: ['Bash(~/bin/a *)', 'Bash(*/bin/b *)']
deny: ['Bash(~/bin/b *)']
expect:
  allow: [Bash(~/bin/a x), Bash(@HOME/bin/b x)]
  deny: [Bash(~/bin/b x), Bash(@HOME/bin/a x)]`, "@HOME", os.Getenv("HOME")))
		f.mustPass()
		f.wantPlainLaunchToAgree()
	})
}
