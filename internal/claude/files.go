package claude

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"fleet/internal/system/git"
	"fleet/internal/system/realpath"
)

// LocalFile is where settings that are not meant for version control stand,
// below a role's folder or its project's.
const LocalFile = ".claude/settings.local.json"

// ManagedDir returns the folder in which Claude Code looks for managed settings.
func ManagedDir() string {
	if runtime.GOOS == "darwin" {
		return "/Library/Application Support/ClaudeCode"
	}
	return "/etc/claude-code"
}

// ManagedFiles returns the managed settings files in dir, weakest first. The
// first is the main file, which need not exist; the rest are its drop-ins.
func ManagedFiles(dir string) ([]string, error) {
	files := []string{filepath.Join(dir, "managed-settings.json")}
	dropIns := filepath.Join(dir, "managed-settings.d")
	entries, err := os.ReadDir(dropIns)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return files, err
	}
	for _, entry := range entries {
		if name := entry.Name(); strings.HasSuffix(name, ".json") && !strings.HasPrefix(name, ".") {
			files = append(files, filepath.Join(dropIns, name))
		}
	}
	return files, nil
}

// LocalFiles returns the local settings files that a launch in dir loads,
// weakest first: the folder's own, then its project's. They need not exist.
func LocalFiles(dir string) []string {
	return localFilesIn(realpath.Of(dir), Project(dir))
}

func localFilesIn(dir, project string) []string {
	return slices.Compact([]string{filepath.Join(dir, LocalFile), filepath.Join(project, LocalFile)})
}

// Project returns the folder under which Claude Code files a launch in dir, and
// so the one that has to be trusted: the root of the git repository, of the main
// checkout if dir is in a linked worktree, or else dir itself.
func Project(dir string) string {
	dir = realpath.Of(dir)
	root := git.Root(dir)
	if root == "" {
		return dir
	}
	private, linked := follow(root, ".git", "gitdir:")
	if !linked {
		return root
	}
	// A submodule has a .git file too, but shares no folder with a main checkout.
	common, linked := follow(private, "commondir", "")
	// A worktree that was moved by hand is no longer the one that its main checkout knows.
	if back, _ := follow(private, "gitdir", ""); !linked || back != filepath.Join(root, ".git") {
		return root
	}
	return strings.TrimSuffix(common, "/.git")
}

// follow reads one of the files by which git points from dir to another folder.
func follow(dir, name, prefix string) (target string, ok bool) {
	data, err := ReadFile(filepath.Join(dir, name))
	if err != nil || len(data) == 0 {
		return "", false
	}
	target = strings.TrimSpace(strings.TrimPrefix(string(data), prefix))
	if !filepath.IsAbs(target) {
		target = filepath.Join(dir, target)
	}
	return realpath.Of(target), true
}
