package confine

import (
	"path/filepath"
	"slices"

	"fleet/internal/diag"
	"fleet/internal/policy"
	"fleet/internal/rule"
	"fleet/internal/system/git"
	"fleet/internal/system/realpath"
)

// ShowGitProtections returns the workspace with the hooks, attributes and templates that the user's own git
// configuration names made readable. It opens nothing that the role denies, and nothing that a repository names,
// since an agent may have written a repository's configuration.
func (w Workspace) ShowGitProtections(p policy.Policy, site Site, protections git.Protections) Workspace {
	hidden := Build(p, site, w).Filesystem.DenyRead
	w.Readable = slices.Clone(w.Readable)
	for _, path := range protections.UserPaths {
		reopensHidden := slices.ContainsFunc(hidden, func(closed string) bool {
			return realpath.Within(path, realpath.Of(closed))
		})
		if !reopensHidden && !w.deniesReading(p, path) {
			w.Readable = append(w.Readable, path)
		}
	}
	return w
}

// KeepGitProtections returns the user's ignores, followed by those of the repository that the role works in. If the
// sandbox hides a hook or the ignore file of that repository, it returns the user's alone and an error: git passes over
// a missing file in silence, and would then commit what it refuses outside the sandbox.
func (w Workspace) KeepGitProtections(
	p policy.Policy, site Site, user git.UserConfig, protections git.Protections,
) (ignores string, err error) {
	if len(protections.Files) == 0 {
		return user.Ignores, nil
	}
	files := Build(p, site, w).Filesystem
	root := git.Root(w.Dir)
	if root == "" || !files.shows(filepath.Join(root, ".git")) {
		// Commands have no repository to commit to.
		return user.Ignores, nil
	}
	for _, file := range protections.Files {
		for _, path := range []string{file, realpath.Of(file)} {
			if !files.shows(path) || w.deniesReading(p, path) {
				return user.Ignores, diag.Errorf("git would skip %s, which the sandbox hides", path).
					Hintf("name it to git by its real path, add that to confine.read, and remove any deny of it")
			}
		}
	}
	return user.Ignores + "\n" + protections.Ignores, nil
}

// withRealPaths returns the settings with each protection named by its real path, since a symlink on the way may be
// hidden with the home.
func (w Workspace) withRealPaths(settings []git.Setting) []git.Setting {
	settings = slices.Clone(settings)
	for i, setting := range settings {
		isFixedPath := filepath.IsAbs(setting.Value) || startsAtHome(setting.Value)
		if setting.NamesProtection() && isFixedPath {
			settings[i].Value = realpath.Of(w.Path(setting.Value))
		}
	}
	return settings
}

// deniesReading reports whether a deny or confine.hide may close the path.
func (w Workspace) deniesReading(p policy.Policy, path string) bool {
	if anyHolds(w.paths(p.Confine.List(policy.ConfineHide)), path) {
		return true
	}
	// A deny of the whole Read tool does not reach the sandbox.
	denies := slices.DeleteFunc(slices.Concat(p.Deny, w.DeniesAbove(p.Deny)), rule.Rule.IsWholeTool)
	rules := rule.NewSet(nil, denies, nil, w.rulePlace())
	answer, _ := rules.Matches(rule.Deny, rule.Call{Tool: "Read", Input: path})
	return answer != rule.No
}

// shows reports whether each hidden folder around the path is reopened for it. It leaves patterns aside.
func (f Filesystem) shows(path string) bool {
	for _, listed := range f.DenyRead {
		for _, hidden := range []string{listed, realpath.Of(listed)} {
			if realpath.Within(hidden, path) && !f.reopens(hidden, path) {
				return false
			}
		}
	}
	return true
}

// reopens reports whether a readable folder lies between a hidden folder and a path in it.
func (f Filesystem) reopens(hidden, path string) bool {
	return slices.ContainsFunc(f.AllowRead, func(listed string) bool {
		// Claude Code 2.1.282 shows where a listed symlink leads, and not the symlink.
		open := realpath.Of(listed)
		return realpath.Within(hidden, open) && realpath.Within(open, path)
	})
}
