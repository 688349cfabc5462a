package probetest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// scratch is the folder that Main sets aside for the tests of one package.
var scratch string

// environment is the one that the tests were started with. Go finds its caches by it.
var environment = os.Environ()

// programsDir returns the folder that holds fleet and fleet-hook. scripts/test builds them once for
// all packages and names the folder in FLEET_TEST_PROGRAMS. Under a bare go test they are built here.
var programsDir = sync.OnceValues(func() (string, error) {
	if prebuilt := os.Getenv("FLEET_TEST_PROGRAMS"); prebuilt != "" {
		return prebuilt, nil
	}
	cmd := exec.Command("go", "build", "-buildvcs=false", "-trimpath", "-ldflags=-s", "-o", scratch, "fleet/cmd/...")
	cmd.Env = append(environment, "CGO_ENABLED=0")
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building fleet: %w\n%s", err, output)
	}
	return scratch, nil
})

// Main is the TestMain of a package that uses [Program]. It also moves HOME to an
// empty folder, so that no test can come upon the developer's own Claude Code files,
// and drops the variables that would point fleet at their own fleet.
func Main(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "fleet-programs"); err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	home := filepath.Join(scratch, "home")
	err = errors.Join(os.Mkdir(home, 0o700), os.Setenv("HOME", home), os.Unsetenv("CLAUDE_CONFIG_DIR"))
	if err != nil {
		panic(err)
	}
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if strings.HasPrefix(name, "FLEET_") && !strings.HasPrefix(name, "FLEET_TEST_") {
			_ = os.Unsetenv(name) // It fails only for a malformed name.
		}
	}
	m.Run()
}

// Program returns the path of "fleet" or "fleet-hook". The two lie side by side in a
// folder that other tests share, so a test that changes one must copy it first.
func Program(tb testing.TB, name string) string {
	tb.Helper()
	if scratch == "" {
		tb.Fatal("the package's TestMain must call probetest.Main")
	}
	dir, err := programsDir()
	if err != nil {
		tb.Fatal(err)
	}
	return filepath.Join(dir, name)
}

// AsOrdinaryUser returns the words that start a program without root's powers. Tests
// that do not run as root need none. Some builds cannot use their sandbox as root.
func AsOrdinaryUser() []string {
	if os.Geteuid() != 0 {
		return nil
	}
	return []string{"unshare", "--map-user=1000", "--map-group=1000"}
}

// GoEnv returns one of Go's settings, as it was before [Main] moved HOME.
func GoEnv(tb testing.TB, name string) string {
	tb.Helper()
	cmd := exec.CommandContext(tb.Context(), "go", "env", name)
	cmd.Env = environment
	out, err := cmd.Output()
	if err != nil {
		tb.Fatal(err)
	}
	return strings.TrimSpace(string(out))
}
