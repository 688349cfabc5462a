package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/renameio/v2"
)

// skippedFile lists, in a git folder, the files of its index that fleet has told git to skip.
const skippedFile = "fleet-skipped"

// maxSkippedSize bounds that list, which commands can write.
const maxSkippedSize = 64 << 20

// indexTimeout bounds the work on an index, since commands could have made git hang.
const indexTimeout = 30 * time.Second

// SkipTracked has git take the hidden files that it tracks to be unchanged, until the last [Pins] of the repository are
// released. Git would take a file that a sandbox hides for deleted, or fail on it. Only the files that match one of the
// ignore patterns are put to isHidden, by their absolute paths.
func (r Repository) SkipTracked(ctx context.Context, patterns []string, isHidden func(path string) bool) error {
	if len(patterns) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, indexTimeout)
	defer cancel()
	args := []string{"--ignored"}
	for _, pattern := range patterns {
		args = append(args, "--exclude="+pattern)
	}
	names, err := r.trackedWithTag(ctx, "H", args...)
	names = slices.DeleteFunc(names, func(name string) bool { return !isHidden(filepath.Join(r.Top, name)) })
	if err != nil || len(names) == 0 {
		return err
	}
	// The list comes first, so that no kill leaves a mark that nobody knows of.
	if err := r.saveSkipped(slices.Concat(r.readSkipped(), names)); err != nil {
		return err
	}
	return r.updateIndex(ctx, "--skip-worktree", names)
}

// unskip undoes [Repository.SkipTracked]. If it fails, the end of the next run tries again.
func (r Repository) unskip() {
	listed := map[string]bool{}
	for _, name := range r.readSkipped() {
		listed[name] = true
	}
	if len(listed) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), indexTimeout)
	defer cancel()
	names, err := r.trackedWithTag(ctx, "S")
	names = slices.DeleteFunc(names, func(name string) bool { return !listed[name] })
	if err == nil && r.updateIndex(ctx, "--no-skip-worktree", names) == nil {
		_ = os.Remove(filepath.Join(r.GitDir, skippedFile))
	}
}

func (r Repository) readSkipped() []string {
	path := filepath.Join(r.GitDir, skippedFile)
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxSkippedSize {
		return nil
	}
	data, _ := os.ReadFile(path) // What cannot be read names no file.
	return strings.FieldsFunc(string(data), func(r rune) bool { return r == 0 })
}

// saveSkipped replaces the list by a rename, which follows no link that a command has put in its place.
func (r Repository) saveSkipped(names []string) error {
	path := filepath.Join(r.GitDir, skippedFile)
	staged, err := renameio.NewPendingFile(path, renameio.WithTempDir(r.GitDir), renameio.WithStaticPermissions(0o644))
	if err != nil {
		return err
	}
	defer func() { _ = staged.Cleanup() }() // After the rename there is nothing to remove.
	if _, err := staged.WriteString(strings.Join(names, "\x00")); err != nil {
		return err
	}
	return staged.CloseAtomicallyReplace()
}

// trackedWithTag returns the files that git ls-files gives a tag, which is H for an ordinary and S for a skipped one.
func (r Repository) trackedWithTag(ctx context.Context, tag string, args ...string) ([]string, error) {
	listing, err := r.onIndex(ctx, "", slices.Concat([]string{"ls-files", "-z", "-t", "--cached"}, args))
	var names []string
	for entry := range strings.SplitSeq(listing, "\x00") {
		if name, hasTag := strings.CutPrefix(entry, tag+" "); hasTag {
			names = append(names, name)
		}
	}
	return names, err
}

func (r Repository) updateIndex(ctx context.Context, flag string, names []string) error {
	index := filepath.Join(r.GitDir, "index")
	before, err := os.Lstat(index)
	if err != nil || len(names) == 0 {
		return err
	}
	if !before.Mode().IsRegular() {
		// Git would follow a link, and write another repository's index.
		return fmt.Errorf("%s is not a regular file", index)
	}
	input := strings.Join(names, "\x00") + "\x00"
	if _, err := r.onIndex(ctx, input, []string{"update-index", flag, "-z", "--stdin"}); err != nil {
		return err
	}
	// Git trusts the recorded size and time of a file that is older than the index. This update looked at no file,
	// so a newer time on the index could hide an edit.
	return os.Chtimes(index, time.Time{}, before.ModTime())
}

// onIndex runs git with an empty working tree and no hooks, so that nothing which a command wrote can run.
func (r Repository) onIndex(ctx context.Context, input string, args []string) (string, error) {
	empty, err := os.MkdirTemp("", "fleet-git-")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.Remove(empty) }() // Git has written nothing there.
	cmd := command(ctx, empty, append([]string{"-c", "core.hooksPath=" + os.DevNull}, args...)...)
	cmd.Env = append(cmd.Env,
		"GIT_DIR="+r.GitDir,
		"GIT_COMMON_DIR="+r.CommonDir,
		"GIT_WORK_TREE="+empty,
		"GIT_ALLOW_PROTOCOL=none", // A partial clone would fetch what it lacks.
	)
	cmd.Stdin = strings.NewReader(input)
	out, err := cmd.Output()
	return string(out), withReason(err)
}
