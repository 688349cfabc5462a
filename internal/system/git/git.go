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
	"fleet/internal/rule/lazyregexp"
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

// StatusOf asks about the file called name below each of dirs.
func StatusOf(ctx context.Context, dirs []string, name string) []Answer {
	paths := make([]string, len(dirs))
	for i, dir := range dirs {
		paths[i] = filepath.Join(dir, name)
	}
	byPath := StatusOfFiles(ctx, paths)
	answers := make([]Answer, len(dirs))
	for i, path := range paths {
		answers[i] = byPath[path]
	}
	return answers
}

// StatusOfFiles asks about files by their absolute paths, with one process for each repository.
func StatusOfFiles(ctx context.Context, paths []string) map[string]Answer {
	byRoot := map[string][]string{}
	for _, path := range paths {
		if root := Root(filepath.Dir(path)); root != "" {
			file, _ := filepath.Rel(root, path) // The file is in its repository.
			byRoot[root] = append(byRoot[root], file)
		}
	}
	roots := slices.Collect(maps.Keys(byRoot))
	statuses := make([]map[string]Status, len(roots))
	errs := make([]error, len(roots))
	parallel.Each(ctx, len(roots), runtime.GOMAXPROCS(0), nil, func(i int) {
		statuses[i], errs[i] = list(ctx, roots[i], byRoot[roots[i]])
	})
	answers := make(map[string]Answer, len(paths))
	for i, root := range roots {
		for _, file := range byRoot[root] {
			answers[filepath.Join(root, file)] = Answer{Status: statuses[i][file], Err: errs[i]}
		}
	}
	return answers
}

var pathspecSpecial = lazyregexp.New(`[*?[\\]`)

// pathspecs returns patterns that match at least the given files.
func pathspecs(files []string) []string {
	// Naming the files spares git the rest of the tree, but costs the square of their number.
	const few = 20
	specs := make([]string, len(files))
	for i, file := range files {
		specs[i] = ":(literal)" + file
		if len(files) > few {
			specs[i] = "*" + pathspecSpecial().ReplaceAllString(filepath.Base(file), `\$0`)
		}
	}
	slices.Sort(specs)
	return slices.Compact(specs)
}

// list returns the status of each of files, which lie below root.
func list(ctx context.Context, root string, files []string) (map[string]Status, error) {
	args := []string{"ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard", "--"}
	args = append(args, pathspecs(files)...)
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
