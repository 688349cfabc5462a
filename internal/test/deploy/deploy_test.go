// Package deploy_test tries the ways in which fleet gets onto a machine: the
// release files, go install and the Ansible playbooks.
package deploy_test

import (
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"fleet/internal/verify/probe/probetest"
)

// TestMain runs nothing under -short, since every test here builds a release or runs a playbook.
func TestMain(m *testing.M) {
	flag.Parse()
	if !testing.Short() {
		probetest.Main(m)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var checkout = must(filepath.Abs("../../.."))

// terminal runs programs in one folder, with one environment.
type terminal struct {
	dir string
	env []string
}

// newTerminal has a scratch folder and a scratch home, and of this machine only PATH.
func newTerminal(t *testing.T) terminal {
	t.Helper()
	home := probetest.Dir(t)
	return terminal{
		dir: probetest.Dir(t),
		env: []string{"HOME=" + home, "FLEET_MANAGED_DIR=" + home + "/managed", "PATH=" + os.Getenv("PATH")},
	}
}

func (term terminal) try(t *testing.T, program string, args ...string) (string, error) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = term.dir
	cmd.Env = term.env
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func (term terminal) run(t *testing.T, program string, args ...string) string {
	t.Helper()
	out, err := term.try(t, program, args...)
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", program, args, err, out)
	}
	return out
}

// refuse puts a command to the hook that is registered in a role, as Claude Code
// would, and requires a denial.
func (term terminal) refuse(t *testing.T, roleDir, command string) {
	t.Helper()
	var settings struct {
		Hooks map[string][]struct{ Hooks []struct{ Command string } }
	}
	if err := json.Unmarshal(must(os.ReadFile(roleDir+"/.claude/settings.json")), &settings); err != nil {
		t.Fatal(err)
	}
	call := `{"tool_name":"Bash","tool_input":{"command":"` + command + `"}}`
	hookLine := settings.Hooks["PermissionRequest"][0].Hooks[0].Command
	answer := term.run(t, "sh", "-c", `echo "$1" | sh -c "$2"`, "sh", call, hookLine)
	wantText(t, answer, `"behavior":"deny"`, "role is locked down") // The fallback denies too, in other words.
}

func wantText(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("no %q in:\n%s", part, got)
		}
	}
}
