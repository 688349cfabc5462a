package fleet

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fleet/internal/claude"
	"fleet/internal/confine"
	"fleet/internal/rule"
	"fleet/internal/system/realpath"
)

// writeTest returns a function that reports whether the agent may be able to change a path. A checkout counts as
// writable in any role, since a stranger may have filled it.
func (r *Run) writeTest() func(path string) bool {
	var folders []string
	if r.Elsewhere {
		folders = append(folders, r.Dir)
	}
	if r.Policy.Confine != nil {
		folders = append(folders, r.Dir, r.cache, r.workspace.Repository.CommonDir)
		for _, entry := range confine.ReachOf(r.Policy).Write {
			folders = append(folders, r.workspace.Path(entry))
		}
	}
	folders = slices.DeleteFunc(folders, func(folder string) bool { return folder == "" })
	for i, folder := range folders {
		folders[i] = realpath.Of(folder)
	}
	rules := r.Policy.Rules(claude.PlaceAt(r.Dir, r.User.Home))
	return func(path string) bool {
		if slices.ContainsFunc(folders, func(folder string) bool { return realpath.Within(folder, path) }) {
			return true
		}
		if r.Policy.Confine != nil && isSandboxScratch(path) {
			return true
		}
		return rules.Judge(rule.Call{Tool: "Write", Input: path}).Allowed != rule.No
	}
}

// isSandboxScratch reports whether a path lies in a temporary folder that Claude Code lets commands write.
func isSandboxScratch(path string) bool {
	return slices.ContainsFunc([]string{"/tmp", os.TempDir()}, func(temporary string) bool {
		return strings.HasPrefix(path, filepath.Join(realpath.Of(temporary), "claude"))
	})
}
