package confine

import (
	"path/filepath"
	"slices"
	"strings"

	"fleet/internal/diag"
	"fleet/internal/policy"
	"fleet/internal/system/git"
	"fleet/internal/system/realpath"
)

// RequireOwnRepository returns an error if the checkout leads git to a folder that neither confirms the checkout as
// its own nor is one that the role may write anyway. A stranger, or an earlier run, may have chosen that folder.
func (w Workspace) RequireOwnRepository(p policy.Policy, repo git.Repository) error {
	if w.Checkout == "" || repo.Confirmed {
		return nil
	}
	for _, folder := range []string{repo.CommonDir, repo.GitDir} {
		if !anyHolds(w.writableFolders(p), folder) {
			const message = "%q leads git to %q, which does not list that checkout as a worktree or a submodule"
			return diag.Errorf(message, filepath.Join(repo.Top, ".git"), folder).
				Hintf("clone it again, or run git worktree repair if you moved it; " +
					"if you chose that folder yourself, add it to confine.write")
		}
	}
	return nil
}

// writableFolders returns the real paths of the folders that the manifest lets commands write.
func (w Workspace) writableFolders(p policy.Policy) []string {
	folders := w.paths([]string{w.Dir}, p.Directories, p.Confine.List(policy.ConfineWrite))
	for i, folder := range folders {
		folders[i] = realpath.Of(folder)
	}
	return folders
}

// OpenRepository returns the workspace in which commands can commit to a repository that has passed
// [Workspace.RequireOwnRepository]. They read the whole working tree, since git takes a file that it cannot see for
// deleted, and they write git's folder except for its control files. An error says why git will not work. The workspace
// is fit to use even then.
func (w Workspace) OpenRepository(p policy.Policy, site Site, repo git.Repository) (Workspace, error) {
	if w.Checkout == "" || !repo.Exists() {
		return w, nil
	}
	if err := w.whyClosed(p, site, repo); err != nil {
		return w, err
	}
	opened := w
	opened.Repository = repo
	opened.Guarded = slices.Concat(w.Guarded, repo.ControlFiles())
	writable := w.writableFolders(p)
	for _, other := range repo.Worktrees() {
		if other.GitDir == repo.GitDir || anyHolds(writable, other.Top) {
			continue
		}
		// Git would prune a worktree that it cannot see, and its index is another task's work.
		opened.Guarded = append(opened.Guarded, other.GitDir)
		if realpath.Within(repo.CommonDir, other.Top) && !realpath.Within(other.Top, w.Dir) {
			opened.Private = slices.Concat(opened.Private, []string{other.Top})
		}
	}
	if !Build(p, site, w).Filesystem.shows(repo.Top) {
		opened = opened.showingTree(slices.Concat(writable, opened.gitFolders()))
	}
	// An earlier run may have chosen the name of a submodule or a worktree, and must not undo the other guards by it.
	for i := range opened.Guarded {
		for HasWildcard(opened.Guarded[i]) {
			opened.Guarded[i] = filepath.Dir(opened.Guarded[i])
		}
	}
	paths := slices.Concat([]string{repo.Top, repo.CommonDir, repo.GitDir}, opened.Private[len(w.Private):])
	if i := slices.IndexFunc(paths, HasWildcard); i >= 0 {
		return w, diag.Errorf("the sandbox would take %q for a pattern", paths[i]).
			Hintf("use a path with no *, ? or brackets")
	}
	files := Build(p, site, opened).Filesystem
	for _, objects := range repo.Borrowed() {
		if !files.shows(objects) {
			return opened, diag.Errorf("the repository borrows objects from %q, which the sandbox hides", objects).
				Hintf("clone with --dissociate, or add that folder to confine.read")
		}
	}
	return opened, nil
}

// showingTree returns the workspace with the whole working tree readable, and the given folders still writable.
func (w Workspace) showingTree(writable []string) Workspace {
	top := w.Repository.Top
	if anyHolds(writable, top) {
		return w
	}
	w.Readable = slices.Concat(w.Readable, []string{top})
	// Claude Code 2.1.282 mounts a readable folder over the writable ones in it. It mounts a writable folder once more
	// if that is hidden too.
	for _, folder := range writable {
		if realpath.Within(top, folder) {
			w.Private = slices.Concat(w.Private, []string{folder})
		}
	}
	return w
}

// whyClosed returns why the repository must not be opened, or nil.
func (w Workspace) whyClosed(p policy.Policy, site Site, repo git.Repository) error {
	for _, kept := range []string{site.Manifest, site.StateDir, w.Home} {
		// Whoever writes the index chooses what the next stash or checkout puts in the working tree.
		if anyHolds([]string{repo.Top, repo.CommonDir}, realpath.Of(kept)) {
			return diag.Errorf("the repository holds %s, so commands may not write it", kept).
				Hintf("give the role a clone of its own")
		}
	}
	isHidden := func(folder string) bool {
		holdsFolder := func(private string) bool { return realpath.Within(realpath.Of(private), folder) }
		return holdsFolder(site.StateDir) || slices.ContainsFunc(w.Private, holdsFolder) || w.deniesReading(p, folder)
	}
	for _, folder := range []string{repo.Top, repo.CommonDir} {
		// The launch folder is open even if a folder around it is hidden.
		isReopened := realpath.Within(w.Dir, folder) && isHidden(w.Dir)
		if isHidden(folder) && !isReopened {
			return diag.Errorf("%q is hidden from the role", folder).
				Hintf("give the role a clone of its own, and let no deny and no confine.hide cover it")
		}
	}
	return nil
}

// gitFolders returns the folders of the opened repository that the launch folder does not hold already.
func (w Workspace) gitFolders() []string {
	var folders []string
	for _, folder := range []string{w.Repository.CommonDir, w.Repository.GitDir} {
		if folder != "" && !realpath.Within(w.Dir, folder) && !anyHolds(folders, folder) {
			folders = append(folders, folder)
		}
	}
	return folders
}

// isReadOnly reports whether commands cannot write a file of the working tree, under the sandbox's lists.
func (w Workspace) isReadOnly(files Filesystem, path string) bool {
	isOpen := realpath.Within(w.Dir, path) || anyHolds(files.AllowWrite, path)
	if !isOpen || anyHolds(files.DenyWrite, path) {
		return true
	}
	// Claude Code guards its own list of names in subfolders too.
	return slices.ContainsFunc(strings.Split(strings.TrimPrefix(path, w.Dir), "/"), func(name string) bool {
		return slices.Contains(Placeholders, name) && !slices.Contains(InstructionFiles, name)
	})
}

// withGitDefaults returns the user's settings, followed by those that spare git a write to what is read-only.
func withGitDefaults(settings []git.Setting) []git.Setting {
	defaults := []git.Setting{
		// An upstream is kept in the repository's configuration.
		{Key: "branch.autosetupmerge", Value: "false"},
		// Housekeeping writes to the other worktrees, and would be killed when its command ends.
		{Key: "gc.auto", Value: "0"},
		// A run finds the commits that revert a read-only file in the reflog.
		{Key: "core.logallrefupdates", Value: "true"},
	}
	if !slices.Contains(settings, git.Setting{Key: "push.default", Value: "nothing"}) {
		defaults = append(defaults, git.Setting{Key: "push.default", Value: "current"})
	}
	// Once git has read that this is true, no later value turns it off.
	setsUpstream := func(setting git.Setting) bool { return setting.Key == "push.autosetupremote" }
	return slices.DeleteFunc(slices.Concat(settings, defaults), setsUpstream)
}
