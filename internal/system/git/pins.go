package git

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"fleet/internal/system/flock"
)

// The texts of the files that stand in for missing control files. Git writes neither, so they mark a file as fleet's.
const (
	pinnedConfig    = "# fleet removes this file when no confined run uses the repository.\n"
	pinnedCommonDir = ".\n"
)

// needsCommonDirFile reports whether a commondir that a command made would stay, and lead git to a configuration of
// that command's choosing. Claude Code removes such a file only from a folder called .git.
func (r Repository) needsCommonDirFile() bool { return filepath.Base(r.CommonDir) != ".git" }

// Pins is one run's hold on the files that stand in for a repository's missing control files. It is a shared lock on
// the common folder, so that runs of any role and any user can share a repository.
type Pins struct {
	folder *os.File
}

// PinControlFiles makes the missing control files, until [Pins.Release]. A sandbox guards a missing path with a file
// that cannot be read, on which git would fail. The result must be released even if there is an error.
func (r Repository) PinControlFiles() (Pins, error) {
	folder, err := flock.LockFolder(r.CommonDir, flock.Shared)
	if err != nil {
		return Pins{}, err
	}
	errs := []error{
		createIfMissing(filepath.Join(r.CommonDir, "config.worktree"), pinnedConfig),
		createIfMissing(filepath.Join(r.GitDir, "config.worktree"), pinnedConfig),
	}
	if r.needsCommonDirFile() {
		errs = append(errs, createIfMissing(filepath.Join(r.CommonDir, "commondir"), pinnedCommonDir))
	}
	return Pins{folder: folder}, errors.Join(errs...)
}

// Release ends the hold, and removes the files if it was the last. It does nothing for the zero value.
func (p Pins) Release() {
	if p.folder != nil {
		flock.Release(p.folder)
		Unpin(p.folder.Name())
	}
}

// Unpin undoes [Repository.PinControlFiles] and [Repository.SkipTracked] in a common folder, unless a run holds it.
// The files must not stay, because git ignores core.bare and core.worktree in a folder that has a commondir.
func Unpin(commonDir string) {
	folder, err := flock.LockFolder(commonDir, flock.TryExclusive)
	if err != nil {
		return // The run that holds the files removes them.
	}
	defer flock.Release(folder)
	removeIfHolds(filepath.Join(commonDir, "commondir"), pinnedCommonDir)
	for _, gitDir := range append(subfolders(filepath.Join(commonDir, "worktrees")), commonDir) {
		removeIfHolds(filepath.Join(gitDir, "config.worktree"), pinnedConfig)
		Repository{GitDir: gitDir, CommonDir: commonDir}.unskip()
	}
}

func removeIfHolds(path, text string) {
	if readSmallFile(path) == text {
		_ = os.Remove(path) // The end of the next run tries again.
	}
}

// createIfMissing links the file into place, so that a git that is at work never reads half of it.
func createIfMissing(path, text string) error {
	if exists(path) {
		return nil
	}
	staged, err := os.CreateTemp(filepath.Dir(path), "tmp_fleet_")
	if err != nil {
		return err
	}
	_, err = staged.WriteString(text)
	if err = errors.Join(err, staged.Chmod(0o644), staged.Close()); err == nil {
		err = os.Link(staged.Name(), path)
	}
	if errors.Is(err, fs.ErrExist) {
		err = nil
	}
	return errors.Join(err, os.Remove(staged.Name()))
}
