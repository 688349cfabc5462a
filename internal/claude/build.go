package claude

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"fleet/internal/diag"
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

// Version asks the build at path for its version.
func Version(ctx context.Context, path string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, path, "--version")
	cmd.WaitDelay = time.Second
	output, err := cmd.Output()
	version := versionLine.FindSubmatch(output)
	if err == nil && version == nil {
		err = errors.New("its answer is not Claude Code's")
	}
	if err != nil {
		return "", diag.Errorf("%s --version failed: %w", path, cmp.Or(ctx.Err(), err)).Hintf(findHint)
	}
	return string(version[1]), nil
}

var versionLine = regexp.MustCompile(`(?m)^(\d+\.\d+\.\d+\S*) \(Claude Code\)`)

// atLeast reports whether version is no older than the one given in numbers.
func atLeast(version string, oldest ...int) bool {
	have := make([]int, 3)
	_, err := fmt.Sscanf(version, "%d.%d.%d", &have[0], &have[1], &have[2])
	return err == nil && slices.Compare(have, oldest) >= 0
}
