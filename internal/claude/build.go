package claude

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"

	"fleet/internal/diag"
	"fleet/internal/rule/lazyregexp"
)

const findHint = "name the program with --claude PATH, or with options.claude in the manifest"

// Find returns the absolute path of the build that name gives, as a path or as a
// program on PATH. With no name it looks for claude.
func Find(name string) (string, error) {
	path, err := exec.LookPath(cmp.Or(name, "claude"))
	if err != nil {
		return "", diag.Errorf("cannot find Claude Code: %w", err).Hintf(findHint)
	}
	return filepath.Abs(path)
}

// askingVar is set while a build is asked for its version. A shim that was named as its
// own build would otherwise start itself without end.
const askingVar = "FLEET_ASKING_VERSION"

// Version asks the build at path for its version.
func Version(ctx context.Context, path string) (string, error) {
	if os.Getenv(askingVar) != "" {
		return "", diag.Errorf("%s starts fleet again, so it is a shim and not Claude Code", path).Hintf(findHint)
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, path, "--version")
	cmd.Env = append(os.Environ(), askingVar+"=1")
	cmd.WaitDelay = time.Second
	output, err := cmd.Output()
	version := versionLine().FindSubmatch(output)
	if err == nil && version == nil {
		err = errors.New("its answer is not Claude Code's")
	}
	if errors.Is(err, syscall.ENOEXEC) {
		// npm leaves such a file when it skips the install script of Claude Code.
		return "", diag.Errorf("%s is not a program for this machine", path).
			Hintf("its installation may be unfinished; run it in a shell, where it may say what to do")
	}
	if err != nil {
		return "", diag.Errorf("%s --version failed: %w", path, cmp.Or(ctx.Err(), err)).Hintf(findHint)
	}
	return string(version[1]), nil
}

var versionLine = lazyregexp.New(`(?m)^(\d+\.\d+\.\d+\S*) \(Claude Code\)`)

// The oldest builds that fleet works with.
const (
	// OldestWorking is the first that knows every hook event of the lock. An earlier one drops the role's whole file.
	OldestWorking = "2.1.101"
	// OldestTested is the first on which verify, a start in another folder and confinement are known to work.
	OldestTested = "2.1.282"
)

// lastWithoutRootSandbox is the newest build whose sandbox is known to fail every command of root.
const lastWithoutRootSandbox = "2.1.282"

// ConfinesRoot reports whether the sandbox of a build can run the commands of root.
func ConfinesRoot(version string) bool { return Older(lastWithoutRootSandbox, version) }

// OldestWithUnixSockets is the first build that is known to keep its variables from commands that may use Unix
// sockets. Under 2.1.282 such a command reads them all, the model's key too, in /proc/1/environ.
const OldestWithUnixSockets = "2.1.358"

// ConfinesUnixSockets reports whether the sandbox of a build still hides variables when it allows Unix sockets.
func ConfinesUnixSockets(version string) bool {
	return runtime.GOOS != "linux" || !Older(version, OldestWithUnixSockets)
}

// Older reports whether one version is older than another.
func Older(version, other string) bool {
	numbers := func(text string) []int {
		parts := make([]int, 3)
		_, _ = fmt.Sscanf(text, "%d.%d.%d", &parts[0], &parts[1], &parts[2]) // What is no version counts as the oldest.
		return parts
	}
	return slices.Compare(numbers(version), numbers(other)) < 0
}
