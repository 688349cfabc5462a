package plan

import (
	"cmp"
	"path/filepath"
	"slices"

	"fleet/internal/diag"
	"fleet/internal/policy"
	"fleet/internal/policy/change"
	"fleet/internal/settings"
	"fleet/internal/state"
	"fleet/internal/system/safefile"
)

// fileStates are the three states of one file of a role, other than its settings.
type fileStates struct {
	path   string
	onDisk safefile.Found
	// wanted is nil if the role is not to have the file. last is nil if fleet has no record of it.
	wanted, last *state.WrittenFile
	// data is what wanted describes.
	data []byte
	// reason says what the wanted file grants.
	reason string
}

// planOtherFiles returns the changes to the role's files other than its settings, and describes them in r.
func (s Sync) planOtherFiles(role *policy.Role, r *Role) ([]FileChange, error) {
	wanted, err := s.wantedFiles(role)
	if err != nil {
		return nil, err
	}
	all, err := r.observeFiles(wanted)
	if err != nil || len(all) == 0 {
		return nil, err
	}
	var gains heldGains
	if s.NoWiden {
		gains = heldGainsAmong(all)
	}
	var files []FileChange
	r.After.Files = nil
	for _, states := range all {
		file := states.render()
		if states.isTakenByUser() && !s.Force {
			return nil, diag.Errorf("%s exists already, and fleet did not write it", r.PlaceOf(file.Path).Path()).
				Hintf("rename it, or fleet sync --force %s replaces it and keeps the old bytes", role.Name)
		}
		if s.isHeld(role) && listsFile(role, states.path) {
			files = append(files, r.keepFile(states)...)
			continue
		}
		r.addToDigest(file)
		if states.hasUnreviewedGrant() {
			r.addTextToDigest("grant", states.path, states.wanted.Hash)
		}
		switch description := states.compare(); {
		case !states.differs():
		case s.NoWiden && gains.holdsBack(states, description):
			r.HeldBack = append(r.HeldBack, description)
			files = append(files, r.keepFile(states)...)
			continue
		default:
			r.Changes = append(r.Changes, description)
			r.changesRecord = true
			files = append(files, file)
		}
		if states.wanted != nil {
			r.After.Files = append(r.After.Files, *states.wanted)
		}
	}
	state.SortFiles(r.After.Files)
	return files, nil
}

// keepFile leaves a file as it was last synced. fleet does not have the approved bytes, so it can only
// take away an edited copy of them.
func (r *Role) keepFile(states fileStates) []FileChange {
	if states.last == nil {
		return nil
	}
	r.After.Files = append(r.After.Files, *states.last)
	if !states.onDisk.Exists || describes(states.last, states.onDisk) {
		return nil
	}
	edited := fileStates{path: states.path, onDisk: states.onDisk, last: states.last}
	removal := edited.compare()
	removal.Drift = true
	r.Changes = append(r.Changes, removal)
	return []FileChange{edited.render()}
}

// wantedFiles returns the files that the role is to have, with only their wanted state filled in.
func (s Sync) wantedFiles(role *policy.Role) ([]fileStates, error) {
	if s.isHeld(role) {
		return nil, nil
	}
	var files []fileStates
	for _, kind := range s.Kinds {
		for _, file := range kind.Files(role) {
			path := filepath.Clean(file.Path)
			switch {
			case !filepath.IsLocal(path) || path == ".":
				return nil, diag.Errorf("the file %s would not be inside its folder", file.Path)
			case path == policy.SettingsFile || path == settings.ServersFile || hasFile(files, path):
				return nil, diag.Errorf("it has two files at %s", path)
			case len(file.Data) > state.MaxFileSize:
				return nil, diag.Errorf("the file %s is over the limit of %d MiB", path, state.MaxFileSize>>20)
			}
			record := &state.WrittenFile{
				Path:   path,
				Kind:   kind.Name,
				Name:   file.Name,
				Hash:   state.Hash(safefile.Content{Exists: true, Data: file.Data}),
				Mode:   cmp.Or(file.Mode.Perm(), DefaultMode),
				Grants: file.Grants,
			}
			files = append(files, fileStates{path: path, wanted: record, data: file.Data, reason: file.Reason})
		}
	}
	return files, nil
}

func listsFile(role *policy.Role, path string) bool {
	return slices.ContainsFunc(role.Files, func(file policy.Entry[policy.File]) bool { return file.Value.Path == path })
}

func hasFile(files []fileStates, path string) bool {
	return slices.ContainsFunc(files, func(f fileStates) bool { return f.path == path })
}

// observeFiles reads the wanted files and those in the role's record.
func (r *Role) observeFiles(wanted []fileStates) ([]fileStates, error) {
	files := slices.Clone(wanted)
	for _, last := range r.last.Files {
		if !hasFile(wanted, last.Path) {
			files = append(files, fileStates{path: last.Path})
		}
	}
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = file.path
	}
	found, err := r.Place().ReadAll(paths, state.MaxFileSize)
	if err != nil {
		return nil, err
	}
	for i := range files {
		files[i].onDisk = found[i]
		files[i].last = r.last.File(files[i].path)
	}
	return files, nil
}

// describes reports whether found has the bytes and the mode that record gives.
func describes(record *state.WrittenFile, found safefile.Found) bool {
	return record.Hash == state.Hash(found.Content) && record.Mode == found.Mode
}

// isTakenByUser reports whether a different file that fleet did not write stands at the wanted path.
func (f fileStates) isTakenByUser() bool {
	return f.last == nil && f.onDisk.Exists && state.Hash(f.onDisk.Content) != f.wanted.Hash
}

// hasUnreviewedGrant reports whether the wanted file grants something, and is not the one that was last synced.
// That needs review even if somebody has already edited the file on disk to match.
func (f fileStates) hasUnreviewedGrant() bool {
	return f.wanted != nil && f.last != nil && f.wanted.Grants && f.wanted.Hash != f.last.Hash
}

// differs reports whether a sync has anything to write or to review for the file.
func (f fileStates) differs() bool { return !f.render().changesNothing() || f.hasUnreviewedGrant() }

// described returns the record of the wanted file, or else that of the last sync.
func (f fileStates) described() *state.WrittenFile { return cmp.Or(f.wanted, f.last) }

// compare describes the step from the disk to what is wanted, for a file that differs.
func (f fileStates) compare() change.Change {
	description := change.Change{
		Op:     change.Modify,
		Kind:   f.described().Kind,
		Value:  f.path,
		Path:   f.path,
		Lines:  change.CountLines(f.onDisk.Data, f.data),
		Grants: f.reason,
	}
	switch {
	case f.wanted == nil:
		description.Op = change.Remove
	case !f.onDisk.Exists:
		description.Op = change.Add
	}
	switch {
	case f.wanted != nil && f.last != nil && *f.wanted == *f.last:
		// Putting back what was last synced never widens.
		description.Drift = true
	case f.wanted != nil && f.wanted.Grants:
		description.Effect = change.Widens
	case f.last != nil && f.last.Grants:
		description.Effect = change.Narrows
	}
	return description
}

// render returns the change that gives the file its wanted state.
func (f fileStates) render() FileChange {
	file := FileChange{Path: f.path, Old: f.onDisk.Content, OldMode: f.onDisk.Mode}
	if f.wanted != nil {
		file.New = safefile.Content{Exists: true, Data: f.data}
		file.NewMode = f.wanted.Mode
		file.grants = f.wanted.Grants
	}
	return file
}
