package claude

import (
	"cmp"
	"os/exec"
	"path/filepath"

	"fleet/internal/diag"
)

// Find returns the absolute path of the build that name gives, as a path or as a
// program on PATH. With no name it looks for claude.
func Find(name string) (string, error) {
	path, err := exec.LookPath(cmp.Or(name, "claude"))
	if err != nil {
		return "", diag.Errorf("cannot find Claude Code: %w", err).
			Hintf("name the program with --claude PATH, or with options.claude in the manifest")
	}
	return filepath.Abs(path)
}
