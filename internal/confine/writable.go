package confine

import (
	"fmt"
	"path/filepath"

	"fleet/internal/policy"
	"fleet/internal/system/realpath"
)

// alwaysWritable holds what the sandbox lets commands write whatever its settings say, besides temporary folders.
var alwaysWritable = []string{"~/.npm/_logs", "~/.claude/debug"}

// WritableFolders returns the real paths in which commands of a role, run by the user with that ID, may be able to
// write. It errs towards more, and leaves out only what Edit allows open.
func WritableFolders(p policy.Policy, launch Workspace, uid int, caller Environment) []string {
	folders := launch.paths(
		[]string{launch.Dir, cachesFolder}, alwaysWritable, launch.gitFolders(), p.Confine.List(policy.ConfineWrite),
	)
	at := launch.rulePlace()
	for _, dir := range launch.paths(p.Directories) {
		if !IsReadOnly(p, at, dir) {
			folders = append(folders, dir)
		}
	}
	env := caller.With(p)
	for _, temporary := range []string{"/tmp", env["TMPDIR"], env["CLAUDE_CODE_TMPDIR"]} {
		if filepath.IsAbs(temporary) {
			own := fmt.Sprintf("claude-%d", uid)
			folders = append(folders, filepath.Join(temporary, "claude"), filepath.Join(temporary, own))
		}
	}
	for i, folder := range folders {
		folders[i] = realpath.Of(folder)
	}
	return folders
}
