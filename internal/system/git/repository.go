package git

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"fleet/internal/system/realpath"
)

// Repository says where git keeps the data of one working tree. All paths are real. The zero value means no repository.
type Repository struct {
	// Top is the top of the working tree.
	Top string
	// GitDir holds the tree's own HEAD and index.
	GitDir string
	// CommonDir holds the objects, branches, configuration and hooks. It is GitDir, except in a linked worktree.
	CommonDir string
	// Confirmed means that the two folders lie in the working tree, or name it as theirs. Otherwise nothing but the
	// tree's own files say so, and whoever wrote those could have chosen any folder.
	Confirmed bool
}

// Locate returns the repository of the working tree that holds dir, which must be a real path.
func Locate(ctx context.Context, dir string) Repository {
	top := Root(dir)
	if top == "" {
		return Repository{}
	}
	repo := Repository{Top: top, GitDir: realpath.Of(filepath.Join(top, ".git"))}
	if target := readPointer(top, ".git", "gitdir: "); target != "" {
		repo.GitDir = target
	}
	repo.CommonDir = repo.GitDir
	if target := readPointer(repo.GitDir, "commondir", ""); target != "" {
		repo.CommonDir = target
	}
	isClone := repo.GitDir == repo.CommonDir && realpath.Within(top, repo.GitDir)
	repo.Confirmed = isClone || repo.isLinkedWorktree() || repo.isSubmodule(ctx)
	return repo
}

// maxPointerSize is well above the longest path.
const maxPointerSize = 1 << 16

// readSmallFile returns the text of a regular file, or "" for anything else.
func readSmallFile(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxPointerSize {
		return ""
	}
	text, _ := os.ReadFile(path) // Git cannot follow what it cannot read either.
	return string(text)
}

// readPointer returns the real path that one of git's files in dir leads to, or "" if there is no such file.
func readPointer(dir, name, prefix string) string {
	target, found := strings.CutPrefix(readSmallFile(filepath.Join(dir, name)), prefix)
	if target = strings.TrimRight(target, "\r\n"); !found || target == "" {
		return ""
	}
	return realpath.Of(fromFolder(dir, target))
}

// isLinkedWorktree reports whether the common folder lists the working tree, in a place outside that tree.
func (r Repository) isLinkedWorktree() bool {
	return filepath.Dir(r.GitDir) == filepath.Join(r.CommonDir, "worktrees") &&
		!realpath.Within(r.Top, r.GitDir) &&
		isGitFolder(r.CommonDir) &&
		readPointer(r.GitDir, "gitdir", "") == filepath.Join(r.Top, ".git")
}

// isSubmodule reports whether the repository around the working tree keeps the git folder, and that names the tree.
func (r Repository) isSubmodule(ctx context.Context) bool {
	parent := filepath.Dir(r.Top)
	if r.GitDir != r.CommonDir || parent == r.Top || !isGitFolder(r.GitDir) {
		return false
	}
	outer := Locate(ctx, parent)
	if !outer.Confirmed || !realpath.Within(filepath.Join(outer.GitDir, "modules"), r.GitDir) {
		return false
	}
	// A sparse checkout moves the setting to the second file.
	return slices.ContainsFunc([]string{"config", "config.worktree"}, func(name string) bool {
		cmd := command(ctx, "/", "config", "--file", "-", "--null", "--get", "core.worktree")
		cmd.Stdin = strings.NewReader(readSmallFile(filepath.Join(r.GitDir, name)))
		tree, err := cmd.Output()
		return err == nil && realpath.Of(fromFolder(r.GitDir, strings.TrimSuffix(string(tree), "\x00"))) == r.Top
	})
}

// isGitFolder reports whether dir has what git looks for in a repository's folder.
func isGitFolder(dir string) bool {
	return exists(filepath.Join(dir, "HEAD")) && exists(filepath.Join(dir, "objects")) &&
		exists(filepath.Join(dir, "refs"))
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// Exists reports whether a repository stands where the working tree says.
func (r Repository) Exists() bool { return r.Top != "" && isGitFolder(r.CommonDir) }

// Worktree is a linked worktree, as its repository lists it.
type Worktree struct {
	Top    string
	GitDir string
}

// Worktrees returns the repository's linked worktrees.
func (r Repository) Worktrees() []Worktree {
	var worktrees []Worktree
	for _, gitDir := range subfolders(filepath.Join(r.CommonDir, "worktrees")) {
		if link := readPointer(gitDir, "gitdir", ""); link != "" {
			worktrees = append(worktrees, Worktree{Top: filepath.Dir(link), GitDir: gitDir})
		}
	}
	return worktrees
}

// subfolders returns the folders in dir, and no symlink.
func subfolders(dir string) []string {
	entries, _ := os.ReadDir(dir) // Most repositories have no such folder.
	var folders []string
	for _, entry := range entries {
		if entry.IsDir() {
			folders = append(folders, filepath.Join(dir, entry.Name()))
		}
	}
	return folders
}

// Borrowed returns the real paths of the folders from which the repository borrows objects, as after clone --shared.
func (r Repository) Borrowed() []string {
	objects := filepath.Join(r.CommonDir, "objects")
	var folders []string
	for line := range strings.SplitSeq(readSmallFile(filepath.Join(objects, "info", "alternates")), "\n") {
		if line != "" && !strings.HasPrefix(line, "#") {
			folders = append(folders, realpath.Of(fromFolder(objects, line)))
		}
	}
	return folders
}

// ControlFiles returns the paths that decide which programs git runs, in the repository and in its submodules:
// the configuration, the hooks, and the files that say where those are. [Repository.PinControlFiles] makes the missing.
func (r Repository) ControlFiles() []string {
	paths := slices.Concat(controlFilesIn(r.CommonDir), controlFilesOfModules(filepath.Join(r.CommonDir, "modules")))
	paths = append(paths, filepath.Join(r.CommonDir, "config.worktree"))
	if r.GitDir != r.CommonDir {
		for _, name := range []string{"config.worktree", "commondir", "gitdir"} {
			paths = append(paths, filepath.Join(r.GitDir, name))
		}
		paths = append(paths, controlFilesOfModules(filepath.Join(r.GitDir, "modules"))...)
	}
	if r.needsCommonDirFile() {
		paths = append(paths, filepath.Join(r.CommonDir, "commondir"))
	}
	if link := filepath.Join(r.Top, ".git"); realpath.Of(link) != r.GitDir {
		paths = append(paths, link)
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func controlFilesIn(gitDir string) []string {
	paths := []string{filepath.Join(gitDir, "config"), filepath.Join(gitDir, "hooks")}
	for _, name := range []string{"config.worktree", "commondir", "objects/info/alternates"} {
		if path := filepath.Join(gitDir, name); exists(path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// controlFilesOfModules searches a folder of submodules, whose names may have several parts.
func controlFilesOfModules(dir string) []string {
	var paths []string
	for _, folder := range subfolders(dir) {
		// Commands can remove HEAD and put it back, but not the configuration.
		if info, err := os.Lstat(filepath.Join(folder, "config")); err == nil && !info.IsDir() {
			paths = append(paths, controlFilesIn(folder)...)
			folder = filepath.Join(folder, "modules")
		}
		paths = append(paths, controlFilesOfModules(folder)...)
	}
	return paths
}

// CheckWorkingTree returns why the user's git does not work in dir, or nil.
func (u User) CheckWorkingTree(ctx context.Context, dir string) error {
	_, err := u.output(ctx, dir, "git", "rev-parse", "--show-toplevel")
	if errors.Is(err, exec.ErrNotFound) {
		return errors.New("git is not installed")
	}
	return err
}
