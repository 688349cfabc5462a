package probetest

import (
	"os"
	"os/exec"
	"testing"
)

// Need skips the test if a program is not on PATH, or fails it if CI is set.
func Need(tb testing.TB, program string) {
	tb.Helper()
	if _, err := exec.LookPath(program); err == nil {
		return
	}
	if os.Getenv("CI") != "" {
		tb.Fatalf("needs %s on PATH", program)
	}
	tb.Skipf("needs %s on PATH", program)
}
