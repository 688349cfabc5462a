package action

import (
	"os"
	"path/filepath"
	"slices"

	"fleet/internal/confine"
	"fleet/internal/policy"
	"fleet/internal/rule"
	"fleet/internal/system/realpath"
	"fleet/internal/system/unixuser"
)

// Writable returns the [Host.CanWrite] of a role in one launch, whose environment is environ. It covers what the
// sandbox opens and what the file tools may edit. A role that runs code with no sandbox can write more.
func Writable(p policy.Policy, launch confine.Workspace, user unixuser.Owner, environ []string) func(string) bool {
	folders := confine.WritableFolders(p, launch, user.UID, confine.ParseEnvironment(environ))
	rules := p.Rules(rule.Place{Project: realpath.Of(launch.Dir), Home: launch.Home, Resolve: realpath.Of})
	return func(path string) bool {
		holdsPath := func(folder string) bool { return realpath.Within(folder, path) }
		return slices.ContainsFunc(folders, holdsPath) || (mayEdit(rules, path) && canReplace(user, path))
	}
}

// mayEdit reports whether the rules might let a file tool write a path. No such tool replaces a folder or a link.
func mayEdit(rules *rule.Set, path string) bool {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return false
	}
	return slices.ContainsFunc([]string{"Edit", "Write"}, func(tool string) bool {
		call := rule.Call{Tool: tool, Input: path}
		allowed, _ := rules.Matches(rule.Allow, call)
		denied, _ := rules.Matches(rule.Deny, call)
		return allowed != rule.No && denied != rule.Yes
	})
}

// canReplace reports whether the system lets a user write a file, or make it anew.
func canReplace(user unixuser.Owner, path string) bool {
	var access unixuser.Access
	return access.Permits(user, unixuser.Write, path) || access.Permits(user, unixuser.Write, filepath.Dir(path))
}
