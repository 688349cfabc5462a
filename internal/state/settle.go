package state

import (
	"slices"

	"fleet/internal/policy"
	"fleet/internal/settings"
)

// Replaced holds the absolute paths of the files that a command is known to have replaced or removed.
type Replaced map[string]bool

// settle brings the record up to what the entry's command got done. It takes the files that the
// command never reached out of the entry, and returns them. replaced is nil for a killed command.
// A file that is not in replaced is judged by what is on the disk.
func (e *Entry) settle(record *Record, replaced Replaced) (unreached []RoleChange) {
	var kept []RoleChange
	for _, c := range e.Changes {
		// A change to the record alone is made as soon as its entry is durable.
		if len(c.Files) == 0 {
			record.Set(c.Target, c.After)
			kept = append(kept, c)
			continue
		}
		written, uncertain, missed := c.sortFiles(replaced)
		if len(written) > 0 {
			if len(written) < len(c.Files) {
				c.After = c.recordAfter(written)
			}
			record.Set(c.Target, c.After)
		}
		if len(missed) > 0 {
			unreached = append(unreached, RoleChange{Target: c.Target, Files: missed})
		}
		c.Files = slices.Concat(written, uncertain)
		if len(c.Files) > 0 {
			kept = append(kept, c)
		}
	}
	e.Changes = kept
	return unreached
}

// Paths returns the paths of the files that change, below the role's folder.
func (c RoleChange) Paths() []string {
	paths := make([]string, len(c.Files))
	for i, file := range c.Files {
		paths[i] = file.Path
	}
	return paths
}

// sortFiles sorts the role's files by what became of them. An uncertain file is neither old nor new.
// A killed command may have replaced it before somebody edited it, so its old bytes must be kept.
func (c RoleChange) sortFiles(replaced Replaced) (written, uncertain, missed []FileChange) {
	wasKilled := replaced == nil
	paths := c.Paths()
	for _, file := range c.Files {
		place := c.PlaceOf(file.Path)
		if replaced[place.Path()] {
			written = append(written, file)
			continue
		}
		found, err := place.ReadAmong(paths, MaxFileSize)
		switch {
		case err == nil && file.IsResult(found):
			written = append(written, file)
		case wasKilled && (err != nil || !found.Equal(file.OldContent())):
			uncertain = append(uncertain, file)
		default:
			missed = append(missed, file)
		}
	}
	return written, uncertain, missed
}

// recordAfter returns the record of a role of which only some files were written.
// Each file is described by After if it was written, and by Before if it was not.
func (c RoleChange) recordAfter(written []FileChange) *Written {
	done := RoleChange{Files: written}
	isPending := func(path string) bool { return c.File(path) != nil && done.File(path) == nil }
	base := c.After
	if base == nil || isPending(policy.SettingsFile) {
		base = c.Before
	}
	if base == nil {
		return nil
	}
	record := *base
	record.Servers = ExtrasOf(c.After).Servers
	if isPending(settings.ServersFile) {
		record.Servers = ExtrasOf(c.Before).Servers
	}
	record.Files = nil
	for _, file := range c.After.OtherFiles() {
		if !isPending(file.Path) {
			record.Files = append(record.Files, file)
		}
	}
	for _, file := range c.Before.OtherFiles() {
		if isPending(file.Path) {
			record.Files = append(record.Files, file)
		}
	}
	SortFiles(record.Files)
	return &record
}
