package check

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"fleet/internal/claude"
	"fleet/internal/diag"
	"fleet/internal/policy"
	"fleet/internal/rule"
	"fleet/internal/state"
)

// fleetFile is a file that no role, other than its owner, should be able to edit.
type fleetFile struct {
	path, what string
	owner      *policy.Role
}

// listFleetFiles returns the files, sorted by path.
func listFleetFiles(c *checker) []fleetFile {
	stateDir := state.Dir(claude.RealPath(c.options.StateDir))
	files := []fleetFile{
		{path: claude.RealPath(c.manifest.Path()), what: "the manifest"},
		{path: claude.RealPath(c.options.Hook), what: "the hook"},
		{path: stateDir.RecordFile(), what: "the state directory"},
	}
	for _, role := range c.manifest.OnHost(c.options.Host) {
		dir := c.reader.RealPath(role.Dir)
		// Claude Code guards .claude itself, but not the instructions beside it.
		files = append(files,
			fleetFile{filepath.Join(dir, policy.SettingsFile), "another role's files", role},
			fleetFile{filepath.Join(dir, "CLAUDE.md"), "another role's files", role},
			fleetFile{path: stateDir.LogFile(role.Name), what: "the state directory"})
	}
	slices.SortFunc(files, func(a, b fleetFile) int { return cmp.Compare(a.path, b.path) })
	return files
}

func writes(r rule.Rule) bool {
	return r.Tool() == "Edit" || r.String() == "Write" || r.String() == "Write(*)"
}

func checkEditsFleet(rc *roleChecker, r rule.Rule, pos diag.Pos) {
	if reached := fleetFilesReached(rc, r); len(reached) > 0 {
		rc.report(cause(EditsFleet, pos, "allow %s reaches %s", r, strings.Join(reached, ", ")).
			hint("allow only the role's own files, as in Edit(/src/**), or deny the others with Edit(//PATH)"))
	}
}

// fleetFilesReached names what an allow would let the role edit, and should not.
func fleetFilesReached(rc *roleChecker, r rule.Rule) []string {
	if !writes(r) {
		return nil
	}
	g, files := globOf(rc, r), rc.fleetFiles()
	prefix := g.prefix()
	first, _ := slices.BinarySearchFunc(files, prefix, func(a fleetFile, p string) int { return cmp.Compare(a.path, p) })
	var reached []string
	for _, a := range files[first:] {
		if !strings.HasPrefix(a.path, prefix) {
			break
		}
		if a.owner != rc.role && !slices.Contains(reached, a.what) && rc.mayReplace(a.path) && rc.matches(g, a.path) && !deniesEditOf(rc, a.path) {
			reached = append(reached, a.what)
		}
	}
	slices.Sort(reached)
	return reached
}

// deniesEditOf follows the deny list in order, since a "!" rule takes paths back.
func deniesEditOf(rc *roleChecker, path string) bool {
	denied := false
	for _, r := range rc.role.Deny {
		// A bare Edit, or Edit(*), takes away that tool alone, and leaves Write.
		if r.Tool() == "Edit" && r.String() != "Edit" && r.String() != "Edit(*)" && rc.matches(globOf(rc, r), path) {
			denied = !r.CarvesOut()
		}
	}
	return denied
}
