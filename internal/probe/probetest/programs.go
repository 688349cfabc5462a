package probetest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

// programs is the folder that Main set aside for fleet and fleet-hook.
var programs string

var compile = sync.OnceValue(func() error {
	cmd := exec.Command("go", "build", "-buildvcs=false", "-o", programs, "fleet/cmd/...")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("building fleet: %w\n%s", err, output)
	}
	return nil
})

// Main is the TestMain of a package that uses [Program].
func Main(m *testing.M) {
	var err error
	if programs, err = os.MkdirTemp("", "fleet-programs"); err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(programs) }()
	m.Run()
}

// Program returns the path of "fleet" or "fleet-hook". The two are built side
// by side, once for all the tests in a package.
func Program(tb testing.TB, name string) string {
	tb.Helper()
	if programs == "" {
		tb.Fatal("the package's TestMain must call probetest.Main")
	}
	if err := compile(); err != nil {
		tb.Fatal(err)
	}
	return filepath.Join(programs, name)
}
