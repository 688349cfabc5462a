package probetest

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// Dir returns a scratch folder by its real path, which is the one that Claude
// Code knows it by. On macOS the temporary folder lies behind a symlink.
func Dir(t testing.TB) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

// Put writes a file and the folders above it, and returns its path. A file that
// starts with "#!" is executable.
func Put(t testing.TB, path, content string) string {
	t.Helper()
	mode := os.FileMode(0o600)
	if strings.HasPrefix(content, "#!") {
		mode = 0o700
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	// A process forked while the file is open would keep it from being run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	if err := os.WriteFile(path, []byte(content), mode); err != nil {
		t.Fatal(err)
	}
	return path
}

// Trust makes home that of a user who has trusted dirs, and nothing else.
func Trust(t testing.TB, home string, dirs ...string) {
	t.Helper()
	projects := map[string]json.RawMessage{}
	for _, dir := range dirs {
		projects[dir] = json.RawMessage(`{"hasTrustDialogAccepted":true}`)
	}
	list, err := json.Marshal(projects)
	if err != nil {
		t.Fatal(err)
	}
	Put(t, filepath.Join(home, ".claude.json"), `{"hasCompletedOnboarding":true,"projects":`+string(list)+`}`)
}
