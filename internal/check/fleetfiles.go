package check

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"fleet/internal/diag"
	"fleet/internal/policy"
	"fleet/internal/rule"
	"fleet/internal/state"
	"fleet/internal/system/realpath"
)

// fleetFile is a file that no role, other than its owner, should be able to edit.
type fleetFile struct {
	path string
	// what names the file in a message.
	what  string
	owner *policy.Role
}

// listFleetFiles returns the files, sorted by path.
func listFleetFiles(c *checker) []fleetFile {
	stateDir := state.Dir(realpath.Of(c.options.StateDir))
	files := []fleetFile{
		{path: realpath.Of(c.options.Hook), what: "the hook"},
		{path: stateDir.RecordFile(), what: "the state directory"},
	}
	for name := range c.manifest.Texts {
		files = append(files, fleetFile{path: realpath.Of(c.manifest.PathOf(name)), what: "the manifest"})
	}
	for path := range c.manifest.Sources {
		files = append(files, fleetFile{path: path, what: "the manifest's sources"})
	}
	roles := c.manifest.OnHost(c.options.Host)
	if c.manifestOnly {
		roles = c.manifest.Roles
	}
	for _, role := range roles {
		dir := c.reader.RealPath(role.Dir)
		// Claude Code guards .claude itself, but not the instructions beside it.
		files = append(files,
			fleetFile{path: filepath.Join(dir, policy.SettingsFile), what: "another role's files", owner: role},
			fleetFile{path: filepath.Join(dir, "CLAUDE.md"), what: "another role's files", owner: role},
			fleetFile{path: stateDir.LogFile(role.Name), what: "the state directory"})
	}
	slices.SortFunc(files, func(a, b fleetFile) int { return cmp.Compare(a.path, b.path) })
	return files
}

// checkEditsFleet finds an allow that reaches the manifest, the hook, the state or another role.
func checkEditsFleet(rc *roleChecker, r rule.Rule, pos diag.Pos) {
	if reached := fleetFilesReached(rc, r); len(reached) > 0 {
		rc.report(cause(EditsFleet, pos, "allow %s reaches %s", r, strings.Join(reached, ", ")).
			hint("allow only the role's own files, as in Edit(/src/**), or deny the others with Edit(//PATH)"))
	}
}

// fleetFilesReached names what an allow would let the role edit, and should not.
func fleetFilesReached(rc *roleChecker, r rule.Rule) []string {
	if !r.Writes() {
		return nil
	}
	at := rc.rules.Place()
	files := rc.fleetFiles()
	allow := rule.NewSet([]rule.Rule{r}, nil, nil, at)
	prefix, _ := r.LiteralPath(at)
	first, _ := slices.BinarySearchFunc(files, prefix, func(file fleetFile, path string) int {
		return cmp.Compare(file.path, path)
	})
	var reached []string
	for _, file := range files[first:] {
		if !strings.HasPrefix(file.path, prefix) {
			break
		}
		if file.owner == rc.role || slices.Contains(reached, file.what) {
			continue
		}
		// A deny of the Edit tool leaves Write, which a path rule governs too.
		call := rule.Call{Tool: "Write", Input: file.path}
		if r.IsWholeTool() {
			call.Tool = r.Tool()
		}
		answer, _ := allow.Matches(rule.Allow, call)
		if answer != rule.No && !rc.refuses(call) && rc.mayReplace(file.path) {
			reached = append(reached, file.what)
		}
	}
	slices.Sort(reached)
	return reached
}
