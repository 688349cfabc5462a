package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Revision is one commit of the repository that holds a folder. Reading it starts nothing
// that the repository's configuration names, so root may read another user's.
type Revision struct {
	Commit string
	root   string
}

// Resolve finds a revision, such as HEAD or main, in the repository that holds dir.
func Resolve(ctx context.Context, dir, name string) (Revision, error) {
	r := Revision{root: Root(dir)}
	if r.root == "" {
		return r, errors.New("the manifest is in no git repository")
	}
	out, err := r.command(ctx, "rev-parse", "--verify", "--end-of-options", name+"^{commit}").Output()
	r.Commit = strings.TrimSpace(string(out))
	return r, withReason(err)
}

func (r Revision) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := command(ctx, r.root, append([]string{"-c", "safe.directory=" + r.root}, args...)...)
	cmd.Env = append(cmd.Env, "GIT_ALLOW_PROTOCOL=none") // A partial clone would fetch what it lacks.
	return cmd
}

// Paths returns the absolute paths of the revision's files.
func (r Revision) Paths(ctx context.Context) ([]string, error) {
	modes, err := r.Modes(ctx)
	return slices.Sorted(maps.Keys(modes)), err
}

// Modes returns the mode of each of the revision's files, by its absolute path. A submodule is irregular.
func (r Revision) Modes(ctx context.Context) (map[string]fs.FileMode, error) {
	out, err := r.command(ctx, "ls-tree", "-r", "-z", r.Commit).Output()
	modes := map[string]fs.FileMode{}
	for line := range strings.SplitSeq(string(out), "\x00") {
		if details, name, ok := strings.Cut(line, "\t"); ok {
			mode, _, _ := strings.Cut(details, " ")
			modes[filepath.Join(r.root, name)] = cmp.Or(fileModes[mode], fs.ModeIrregular)
		}
	}
	return modes, withReason(err)
}

var fileModes = map[string]fs.FileMode{"100644": 0o644, "100755": 0o755, "120000": fs.ModeSymlink}

// Read returns the content of each absolute path that the revision has.
func (r Revision) Read(ctx context.Context, paths ...string) (map[string][]byte, error) {
	var request strings.Builder
	paths = slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		return !strings.HasPrefix(path, r.root+"/") || strings.Contains(path, "\n")
	})
	for _, path := range paths {
		request.WriteString(r.Commit + ":" + strings.TrimPrefix(path, r.root+"/") + "\n")
	}
	cmd := r.command(ctx, "cat-file", "--batch=%(objectsize)")
	cmd.Stdin = strings.NewReader(request.String())
	out, err := cmd.Output()
	contents := map[string][]byte{}
	for _, path := range paths {
		header, rest, _ := bytes.Cut(out, []byte("\n"))
		out = rest
		// For a file that is missing, the header is not a size.
		if size, err := strconv.Atoi(string(header)); err == nil && size < len(rest) {
			contents[path] = rest[:size]
			out = rest[size+1:]
		}
	}
	return contents, withReason(err)
}

// withReason puts the first line that git printed in the place of its exit code.
func withReason(err error) error {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		line, _, _ := strings.Cut(string(exit.Stderr), "\n")
		return errors.New(line)
	}
	return err
}
