package probetest

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// Dir returns a scratch folder by its real path, which is the one that Claude
// Code knows it by. On macOS the temporary folder lies behind a symlink.
func Dir(tb testing.TB) string {
	tb.Helper()
	dir, err := filepath.EvalSymlinks(tb.TempDir())
	if err != nil {
		tb.Fatal(err)
	}
	return dir
}

// Put writes a file and the folders above it, and returns its path. A file that
// starts with "#!" is executable.
func Put(tb testing.TB, path, content string) string {
	tb.Helper()
	mode := os.FileMode(0o600)
	if strings.HasPrefix(content, "#!") {
		mode = 0o700
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		tb.Fatal(err)
	}
	// A process forked while the file is open would keep it from being run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	if err := os.WriteFile(path, []byte(content), mode); err != nil {
		tb.Fatal(err)
	}
	return path
}

// Trust makes home that of a user who has trusted dirs, and nothing else.
func Trust(tb testing.TB, home string, dirs ...string) {
	tb.Helper()
	projects := map[string]json.RawMessage{}
	for _, dir := range dirs {
		projects[dir] = json.RawMessage(`{"hasTrustDialogAccepted":true}`)
	}
	list, err := json.Marshal(projects)
	if err != nil {
		tb.Fatal(err)
	}
	Put(tb, filepath.Join(home, ".claude.json"), `{"hasCompletedOnboarding":true,"projects":`+string(list)+`}`)
}

// Shell runs script in dir, with a git that knows nothing of this machine's user.
func Shell(tb testing.TB, dir, script string) {
	tb.Helper()
	cmd := exec.CommandContext(tb.Context(), "sh", "-ec", script)
	cmd.Dir = dir
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=test", "GIT_COMMITTER_NAME=test", "EMAIL=test@example.invalid",
	}
	if output, err := cmd.CombinedOutput(); err != nil {
		tb.Fatalf("%s: %v\n%s", script, err, output)
	}
}

// ShortDir is [Dir] with a name short enough for the sockets that a sandbox keeps in TMPDIR.
func ShortDir(tb testing.TB) string {
	tb.Helper()
	dir, err := os.MkdirTemp("", "t") //nolint:usetesting // That name is the long one.
	if err := errors.Join(err, os.Chmod(dir, 0o711)); err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = os.RemoveAll(dir) }) // A build that was killed may still be writing.
	return dir
}
