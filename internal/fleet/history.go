package fleet

import (
	"maps"
	"slices"

	"fleet/internal/diag"
	"fleet/internal/manifest"
	"fleet/internal/state"
)

// HistoryResult lists the commands that changed a file.
type HistoryResult struct {
	StateDir string
	// Entries are ordered newest first.
	Entries []state.Header
	// Warnings name the entries that cannot be read.
	Warnings diag.List
}

// History reads the history. It works with a broken manifest.
func History(c Config) (HistoryResult, error) {
	_, options, err := locate(c)
	if err != nil {
		return HistoryResult{}, err
	}
	entries, damaged, err := state.Dir(options.StateDir).History()
	return HistoryResult{StateDir: options.StateDir, Entries: entries, Warnings: damaged}, err
}

// RoleHistoryResult lists what some roles gained and lost, newest first. Programs rely on every JSON field.
type RoleHistoryResult struct {
	Entries  []state.RoleEntry `json:"entries"`
	Warnings diag.List         `json:"-"`
}

// RoleHistory reads the audit record of the roles that match globs. It works with a broken
// manifest, and for a role that has left it.
func RoleHistory(c Config, globs []string) (RoleHistoryResult, error) {
	src, options, err := locate(c)
	if err != nil {
		return RoleHistoryResult{}, err
	}
	known := map[string]bool{}
	entries, damaged, err := state.Dir(options.StateDir).Audit(func(role string) bool {
		known[role] = true
		return manifest.Matches(globs, role)
	})
	if f, err := Open(c, nil); err == nil {
		for _, role := range f.Manifest.Roles {
			known[role.Name] = true
		}
	}
	result := RoleHistoryResult{Entries: append([]state.RoleEntry{}, entries...), Warnings: damaged}
	if err != nil {
		return result, err
	}
	return result, src.RequireMatches(globs, slices.Sorted(maps.Keys(known)))
}
