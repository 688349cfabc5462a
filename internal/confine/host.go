package confine

import (
	"os/exec"
	"runtime"
	"slices"
)

// InstallHint says what to do when the sandbox's programs are missing.
const InstallHint = "install bubblewrap and socat, as with apt install bubblewrap socat"

// MissingPrograms returns those of the sandbox's programs that are not on PATH. macOS needs none.
func MissingPrograms() []string {
	return slices.DeleteFunc([]string{"bwrap", "socat"}, func(name string) bool {
		_, err := exec.LookPath(name)
		return err == nil || runtime.GOOS != "linux"
	})
}
