//go:build linux && sandbox

package e2e_test

import (
	"testing"

	"fleet/internal/verify/probe/probetest"
)

func TestAProfileGivesTheSameConfinedRoleInEachWayToStart(t *testing.T) {
	t.Parallel()
	probetest.Each(t, func(t *testing.T, build probetest.Build) {
		testEachWayToStart(t, build, true)
	})
}
