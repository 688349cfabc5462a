package check

import (
	"cmp"
	"path/filepath"
	"slices"

	"fleet/internal/confine"
	"fleet/internal/diag"
	"fleet/internal/policy"
	"fleet/internal/rule"
	"fleet/internal/system/realpath"
)

// checkConfinement finds the rules and paths of a confined role that its sandbox does not match.
func checkConfinement(rc *roleChecker) {
	if rc.role.Confine == nil {
		checkUnconfined(rc)
		return
	}
	if workspaceOf(rc).OpensHome() && !rc.role.Retired {
		const message = "the role's folder holds its user's home, so commands can read and write the whole home"
		rc.report(cause(SandboxLoose, rc.role.Pos, message).asError().hint(confine.OpensHomeHint))
	}
	for _, entry := range rc.role.Entries.ConfineItems {
		item := entry.Value
		opensPath := item.Key == policy.ConfineRead || item.Key == policy.ConfineWrite
		if opensPath && isEverything(item.Value) {
			const message = "confine.%s opens the whole file system or the whole home"
			rc.report(cause(SandboxLoose, entry.Origin.Pos, message, item).
				hint("name the folders that the role needs"))
		}
	}
	for _, entry := range rc.role.Entries.Deny {
		r := entry.Value
		// The built-in denies are for the file tools. The sandbox closes those folders to commands by itself.
		if entry.Origin.IsBuiltIn() {
			continue
		}
		if sandboxCannotEnforce(r) {
			const message = "the sandbox cannot enforce deny %s, so a program that a command starts is not bound by it"
			rc.report(cause(SandboxDeny, entry.Origin.Pos, message, r).
				hint("deny a file or a folder by its path, as in Edit(/gen/**)"))
		}
	}
	for _, entry := range rc.role.Entries.Allow {
		r := entry.Value
		checkConfinedAllow(rc, r, entry.Origin.Pos)
	}
}

// sandboxCannotEnforce reports whether a deny of paths is one that the sandbox has no way to write down.
func sandboxCannotEnforce(deny rule.Rule) bool {
	if !deny.IsPath() || deny.CarvesOut() {
		return false
	}
	_, isLiteral := deny.LiteralPath(rule.Place{})
	return deny.IsWholeTool() || (deny.Tool() == "Edit" && !isLiteral)
}

// checkConfinedAllow finds an allow that opens more than the lists under confine do.
func checkConfinedAllow(rc *roleChecker, r rule.Rule, pos diag.Pos) {
	path, _ := r.LiteralPath(rc.rules.Place())
	host, isDomain := r.Domain()
	switch {
	case r.CarvesOut():
	case isDomain && !slices.Contains(rc.role.Confine.List(policy.ConfineDomains), host):
		rc.report(cause(SandboxLoose, pos, "allow %s opens that host to commands too", r).
			hint("list it under confine.domains, or remove the allow"))
	case r.Tool() == "Edit" && !r.IsWholeTool() && !confineOpens(rc, path, policy.ConfineWrite):
		rc.report(cause(SandboxLoose, pos, "allow %s lets commands write there too", r).
			hint("list the folder under confine.write, or remove the allow"))
	case r.Tool() == "Read" && reachesHidden(rc, path):
		rc.report(cause(HiddenRead, pos, "allow %s lets the Read tool reach what confine hides from commands", r).
			hint("narrow the allow, or list the folder under confine.read"))
	}
}

// workspaceOf returns the folder and the home in which the role's sandbox would start.
func workspaceOf(rc *roleChecker) confine.Workspace {
	return confine.Workspace{Dir: rc.dir, Home: rc.user.Home}
}

// confineOpens reports whether path is in a working directory of the role, or in one of those lists of confine.
func confineOpens(rc *roleChecker, path string, keys ...policy.ConfineKey) bool {
	if rc.rules.InWorkingDirectory(path) {
		return true
	}
	return slices.ContainsFunc(rc.role.Confine.Items, func(item policy.ConfineItem) bool {
		return slices.Contains(keys, item.Key) && realpath.Within(workspaceOf(rc).Path(item.Value), path)
	})
}

// reachesHidden reports whether reading at or below path reaches a folder that confine hides and no rule denies.
func reachesHidden(rc *roleChecker, path string) bool {
	if confineOpens(rc, path, policy.ConfineRead, policy.ConfineWrite) {
		return false
	}
	hidden := []string{rc.user.Home, rc.options.StateDir, filepath.Dir(rc.dir)}
	return slices.ContainsFunc(hidden, func(dir string) bool {
		overlaps := realpath.Within(dir, path) || realpath.Within(cmp.Or(path, "/"), dir)
		return dir != "" && overlaps && !rc.denies(rule.ForFolder("Read", dir, rc.rules.Place()))
	})
}

// checkUnconfined finds a role that can write a program and then have it run.
func checkUnconfined(rc *roleChecker) {
	if edit, run, found := rc.findUnconfined(rc.role.Allow); found {
		const message = "allow %s runs code that the role can write under %s, and no deny binds that code"
		pos := rc.role.Entries.Allow[run].Origin.Pos
		rc.report(cause(Unconfined, pos, message, rc.role.Allow[run], rc.role.Allow[edit]).
			hint("give the role confine: true"))
	}
}

// findUnconfined returns the indexes in allows of a rule that writes code, and of one that runs it outside a sandbox.
func (rc *roleChecker) findUnconfined(allows []rule.Rule) (edit, run int, found bool) {
	if rc.role.Sandboxed() {
		return 0, 0, false
	}
	firstAllow := func(matches func(rule.Rule) bool) int {
		return slices.IndexFunc(allows, func(r rule.Rule) bool {
			return matches(r) && !r.CarvesOut() && !rc.denies(r)
		})
	}
	edit = firstAllow(rule.Rule.Writes)
	if edit < 0 {
		return 0, 0, false
	}
	run = firstAllow(func(r rule.Rule) bool { return rc.projectCode.Get(r, rule.Rule.RunsProjectCode) })
	return edit, run, run >= 0
}
