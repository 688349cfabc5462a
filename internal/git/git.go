// Package git answers the few questions that fleet has about repositories.
package git

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Root returns the top of the working tree that holds dir, or "" if there is
// none. It starts no process, so it is cheap enough to call for every role.
func Root(dir string) string {
	for {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return ""
		}
		dir = parent
	}
}

// Tracked returns those of the absolute paths that git tracks, with one process
// for each repository.
func Tracked(ctx context.Context, paths []string) (map[string]bool, error) {
	tracked, listed := map[string]bool{}, map[string]bool{}
	wanted := make(map[string]bool, len(paths))
	for _, path := range paths {
		wanted[path] = true
	}
	for _, path := range paths {
		root, pattern := Root(filepath.Dir(path)), "*"+filepath.Base(path)
		if root == "" || listed[root+pattern] {
			continue
		}
		listed[root+pattern] = true
		out, err := Command(ctx, root, "ls-files", "-z", "--", pattern).Output()
		if err != nil {
			return tracked, fmt.Errorf("git ls-files in %s: %w", root, err)
		}
		for name := range strings.SplitSeq(string(out), "\x00") {
			if file := filepath.Join(root, name); wanted[file] {
				tracked[file] = true
			}
		}
	}
	return tracked, nil
}

// Command prepares git to read the repository at root.
func Command(ctx context.Context, root string, args ...string) *exec.Cmd {
	// An agent can write its repository's config, and fsmonitor names a program.
	safe := []string{"-C", root, "-c", "core.fsmonitor=false", "--no-optional-locks"}
	cmd := exec.CommandContext(ctx, "git", append(safe, args...)...)
	// Under a git hook these would point every question at one repository.
	for _, v := range os.Environ() {
		if name, _, _ := strings.Cut(v, "="); name != "GIT_DIR" && name != "GIT_WORK_TREE" && name != "GIT_INDEX_FILE" {
			cmd.Env = append(cmd.Env, v)
		}
	}
	return cmd
}
