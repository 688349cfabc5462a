// Package git answers the few questions that fleet has about repositories.
package git

import (
	"context"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"fleet/internal/parallel"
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

// Status is what git makes of a file.
type Status int

// The statuses. A file that is missing, or in no repository, counts as ignored.
const (
	Ignored Status = iota
	Untracked
	Tracked
)

// Answer is one file's status, or why git could not say.
type Answer struct {
	Status Status
	Err    error
}

// StatusOf asks about the file called name below each of dirs, with one process
// for each repository.
func StatusOf(ctx context.Context, dirs []string, name string) []Answer {
	byRoot := map[string][]int{}
	for i, dir := range dirs {
		if root := Root(dir); root != "" {
			byRoot[root] = append(byRoot[root], i)
		}
	}
	answers := make([]Answer, len(dirs))
	roots := slices.Collect(maps.Keys(byRoot))
	parallel.Each(ctx, len(roots), runtime.GOMAXPROCS(0), nil, func(r int) {
		members := byRoot[roots[r]]
		files := make([]string, len(members))
		for m, i := range members {
			files[m], _ = filepath.Rel(roots[r], filepath.Join(dirs[i], name)) // The folder is in its repository.
		}
		statuses, err := list(ctx, roots[r], files, name)
		for m, i := range members {
			answers[i] = Answer{Status: statuses[files[m]], Err: err}
		}
	})
	return answers
}

// list returns the status of each of files, which all end in name.
func list(ctx context.Context, root string, files []string, name string) (map[string]Status, error) {
	args := []string{"ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard", "--"}
	// Naming the files spares git the rest of the tree, but costs the square of their number.
	const few = 20
	if len(files) > few {
		args = append(args, "*"+name)
		files = nil
	}
	for _, file := range files {
		args = append(args, ":(literal)"+file)
	}
	out, err := command(ctx, root, args...).Output()
	if err != nil {
		return nil, withReason(err)
	}
	statuses := map[string]Status{}
	for line := range strings.SplitSeq(string(out), "\x00") {
		tag, file, _ := strings.Cut(line, " ")
		statuses[file] = Tracked
		if tag == "?" {
			statuses[file] = Untracked
		}
	}
	return statuses, nil
}

// command prepares git to read the repository at root.
func command(ctx context.Context, root string, args ...string) *exec.Cmd {
	// An agent can write its repository's config, and fsmonitor names a program.
	safe := []string{"-C", root, "-c", "core.fsmonitor=false", "--no-optional-locks"}
	cmd := exec.CommandContext(ctx, "git", append(safe, args...)...)
	// Under a git hook these would point every question at one repository.
	for _, v := range os.Environ() {
		name, _, _ := strings.Cut(v, "=")
		if name != "GIT_DIR" && name != "GIT_WORK_TREE" && name != "GIT_INDEX_FILE" {
			cmd.Env = append(cmd.Env, v)
		}
	}
	return cmd
}
