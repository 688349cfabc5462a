package check

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fleet/internal/claude"
	"fleet/internal/diag"
	"fleet/internal/plan"
	"fleet/internal/policy/change"
	"fleet/internal/rule"
	"fleet/internal/settings"
)

const syncHint = "read fleet diff, then run fleet sync"

// checkInSync finds a settings file that a sync would change, and the runs that it would end.
func checkInSync(rc *roleChecker) {
	checkLiveRuns(rc)
	pos := inFile(rc.role.SettingsPath())
	own := ownFile(rc)
	var state string
	switch {
	// A fault of the file has a finding of its own.
	case rc.planned.Action == plan.None, own != nil && own.faults != nil:
		return
	case rc.planned.Action == plan.Error:
		err := rc.planned.Err
		if p, ok := errors.AsType[*diag.Problem](err); ok && p.Pos.File != "" {
			pos = p.Pos
			err = p.Err
		}
		rc.report(cause(Unreadable, pos, "%s", err).hint("%s", diag.HintOf(rc.planned.Err)))
		return
	case rc.planned.Action == plan.Create:
		state = "the settings file is missing, so the role is not locked down"
	case change.AnyDrift(rc.planned.Changes):
		state = "the file was changed by hand since the last sync"
	default:
		state = "the file is not what the manifest says"
	}
	rc.report(cause(OutOfSync, pos, "%s", state).hint(syncHint))
}

// checkOwnGrants finds what the role's file grants beyond the manifest. It stands in
// for checkInSync where there is no plan.
func checkOwnGrants(rc *roleChecker) {
	own := ownFile(rc)
	if own == nil || own.faults != nil {
		return
	}
	for _, g := range grantsOf(own.Layer) {
		if widens(rc, g, own.Scope) {
			rc.report(g.hint(syncHint))
		}
	}
	file := settings.File{Settings: own.Settings}
	onDisk := file.Rules(rule.Deny)
	lacksDeny := slices.ContainsFunc(rc.role.Deny, func(r rule.Rule) bool { return !slices.Contains(onDisk, r) })
	if lacksDeny || !file.Locked(rc.options.Hook) {
		rc.report(cause(OutOfSync, inFile(own.Path), "lacks a deny or a part of the lock, until the next sync").
			hint(syncHint))
	}
}

// removedAboveCeiling finds the roles that left the manifest with more than it now permits.
func removedAboveCeiling(p *plan.Plan) []Cause {
	var found []Cause
	for _, removed := range p.Removed {
		if removed.AboveCeiling && !removed.Gone {
			const problem = "%s left the manifest with more than require permits, or without a deny of forbid"
			found = append(found, cause(OutOfSync, inFile(removed.Place().Path()), problem, removed.Role).
				hint("list it again for this host with retired: true, and run fleet sync"))
		}
	}
	return found
}

// unlistedFolders finds the folders under roles/ that hold no role of any host, and no source.
func unlistedFolders(c *checker, p *plan.Plan) []Cause {
	top := filepath.Join(c.manifest.Dir, "roles")
	entries, err := os.ReadDir(top)
	if err != nil && !claude.Absent(err) {
		return []Cause{unreadable(top, err)}
	}
	holdsRole := map[string]bool{}
	for dir := range c.roleDirs() {
		for _, above := range claude.Ancestors(dir, top) {
			holdsRole[above] = true
		}
	}
	holdsSource := sourceFolders(c, top)
	stillLocked := map[string]bool{}
	for _, removed := range p.Removed {
		stillLocked[removed.Dir] = removed.Locked
	}
	found := removedAboveCeiling(p)
	for _, e := range entries {
		path := filepath.Join(top, e.Name())
		if strings.HasPrefix(e.Name(), ".") || holdsRole[path] || holdsRole[c.reader.RealPath(path)] {
			continue
		}
		if holdsSource[path] && !exists(filepath.Join(path, ".claude")) {
			continue
		}
		state := "so fleet does not lock it down"
		if stillLocked[path] {
			state = "so it keeps the policy that it had when it left"
		}
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			const message = "the manifest does not list this folder, %s"
			found = append(found, cause(UnlistedFolder, inFile(path), message, state).
				hint("add it with fleet import DIR, or remove it"))
		}
	}
	return found
}

// sourceFolders returns the folders up to top that hold the source of some role's file.
func sourceFolders(c *checker, top string) map[string]bool {
	folders := map[string]bool{}
	for _, role := range c.manifest.Roles {
		for _, file := range role.Files {
			dir := filepath.Dir(filepath.Join(c.manifest.Dir, file.Value.Source))
			if folders[dir] {
				continue
			}
			for _, above := range claude.Ancestors(dir, top) {
				folders[above] = true
			}
		}
	}
	return folders
}
