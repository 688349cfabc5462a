//go:build linux && namespaces

package cli_test

import (
	"os/exec"
	"strings"
	"testing"

	"fleet/internal/verify/probe/probetest"
)

// A container that is started with --user has no account for that user.
func TestAUserWithNoAccountSyncsAConfinedRoleWithNoWarning(t *testing.T) {
	t.Parallel()
	dir := probetest.Dir(t)
	probetest.Put(t, dir+"/fleet/manifest.yaml", "roles:\n  - {name: coder, allow: [Bash], confine: true}\n")
	probetest.Shell(t, dir, "mkdir -p home fleet/roles/coder")
	cmd := exec.CommandContext(t.Context(), "unshare", "--map-user=47110", "--map-group=47110",
		probetest.Program(t, "fleet"), "sync", "--hook", probetest.Program(t, "fleet-hook"))
	cmd.Dir = dir + "/fleet"
	cmd.Env = []string{"PATH=/usr/bin:/bin", "HOME=" + dir + "/home", "FLEET_MANAGED_DIR=" + dir + "/managed"}
	output, err := cmd.CombinedOutput()
	if err != nil || strings.Contains(string(output), "warning") {
		t.Errorf("%v\n%s", err, output)
	}
}
