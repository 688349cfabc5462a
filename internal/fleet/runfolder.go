package fleet

import (
	"cmp"
	"context"
	"os"
	"path/filepath"

	"fleet/internal/claude"
	"fleet/internal/confine"
	"fleet/internal/diag"
	"fleet/internal/policy"
	"fleet/internal/system/realpath"
)

// requireOwnUser finds the role's user, who must be the user of this process.
func (r *Run) requireOwnUser(context.Context) (err error) {
	if r.User, err = claude.UserOf(r.Role); err != nil {
		return err
	}
	if !r.User.IsSelf() {
		return diag.Errorf("%s runs as another user (uid %d), so it was not started", r.Role.Name, r.User.UID).
			Hintf("run fleet as that user, with sudo -u or a unit's User=, or set the role's user")
	}
	return nil
}

// chooseFolder settles the folder to start in, and whether Claude Code trusts it.
func (r *Run) chooseFolder(context.Context) error {
	dir, err := otherFolder(r.Role, r.options.Dir)
	if err != nil {
		return err
	}
	r.Dir = cmp.Or(dir, r.Role.Dir)
	r.Elsewhere = dir != ""
	// If the state cannot be read, the role's own rules are passed on, which is harmless.
	r.userState, _ = r.User.ReadState()
	r.Trusted = r.userState.Trusts(r.Dir)
	return nil
}

// bareWorkspace returns a workspace of only the launch folder and the home, which is enough to resolve a path.
func (r *Run) bareWorkspace() confine.Workspace {
	return confine.Workspace{Dir: r.Dir, Home: r.User.Home}
}

// otherFolder returns the real path of dir, or "" if dir is empty or the role's own folder.
func otherFolder(role *policy.Role, dir string) (string, error) {
	if dir == "" {
		return "", nil
	}
	path, err := filepath.Abs(dir)
	if info, statErr := os.Stat(path); err != nil || statErr != nil || !info.IsDir() {
		return "", diag.At(diag.Pos{File: dir}, "no such folder").Hintf("give --dir a folder that exists")
	}
	path = realpath.Of(path)
	if path == realpath.Of(role.Dir) {
		return "", nil
	}
	return path, nil
}
