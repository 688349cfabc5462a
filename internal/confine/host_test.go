package confine

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"fleet/internal/diag"
)

func TestTheSettingThatForbidsNamespacesIsNamed(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ setting, value, cause, hint string }{
		{setting: "apparmor_restrict_unprivileged_userns", value: "1", cause: "AppArmor restricts", hint: "profile"},
		{setting: "apparmor_restrict_unprivileged_userns", value: "0", cause: "bubblewrap cannot", hint: "seccomp"},
		{setting: "unprivileged_userns_clone", value: "0", cause: "does not allow", hint: "userns_clone=1"},
	} {
		sysctlDir := t.TempDir()
		if err := os.Mkdir(filepath.Join(sysctlDir, "kernel"), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(sysctlDir, "kernel", c.setting), []byte(c.value+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		problem := namespaceProblem(sysctlDir, "bwrap: Permission denied")
		if !strings.Contains(problem.Error(), c.cause) || !strings.Contains(diag.HintOf(problem), c.hint) {
			t.Errorf("%s=%s gives %q, with the hint %q", c.setting, c.value, problem, diag.HintOf(problem))
		}
	}
}
