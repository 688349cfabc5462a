package plan

import (
	"cmp"
	"maps"
	"slices"

	"fleet/internal/diag"
	"fleet/internal/policy"
	"fleet/internal/policy/change"
	"fleet/internal/settings"
	"fleet/internal/state"
	"fleet/internal/system/safefile"
)

var unlockChange = change.Change{
	Op:     change.Remove,
	Kind:   change.Lock,
	Value:  "the role is no longer locked down",
	Effect: change.Widens,
}

// olderSandboxChange undoes what an upgrade of fleet added to a confined role's sandbox.
var olderSandboxChange = change.Change{
	Op:     change.Modify,
	Kind:   change.Confine,
	Value:  "back to the sandbox that an earlier version of fleet wrote",
	Effect: change.Widens,
}

// Rollback plans to put back the bytes and modes from before entry. It needs no manifest.
// Without force it leaves the whole of a role if one of its files was edited since, or if it would be unlocked.
// It resumes no role, and brings back a stop only if the entry ended it by unlocking the role.
func Rollback(entry *state.Entry, record *state.Record, stopped map[string]bool, force bool) *Plan {
	p := &Plan{Warnings: record.Warnings}
	for _, undone := range entry.Changes {
		r := &Role{Target: undone.Target, Before: record.Get(undone.Dir)}
		r.last = state.ExtrasOf(r.Before)
		r.After = recordAfterRollback(r.Before, undone)
		r.Stopped = stopped[r.Role] || stopped[r.FormerName()]
		if err := (rollback{role: r, undone: undone, entryID: entry.ID, force: force}).plan(); err != nil {
			r.Fail(err)
		}
		p.Roles = append(p.Roles, r)
	}
	return p
}

// recordAfterRollback returns the record from before the entry for each file that the entry
// changed, and the current record for the others. A later entry may have changed those.
func recordAfterRollback(current *state.Written, undone state.RoleChange) *state.Written {
	base := undone.Before
	if undone.File(policy.SettingsFile) == nil && current != nil {
		base = current
	}
	if base == nil {
		return nil
	}
	record := *base
	if undone.File(policy.SettingsFile) == nil {
		record.Policy.Confine = confinementAfterUndo(base.Policy.Confine, undone)
	}
	before := state.ExtrasOf(undone.Before)
	after := state.ExtrasOf(undone.After)
	record.Servers = before.Servers
	if current != nil && undone.File(settings.ServersFile) == nil && maps.Equal(before.Servers, after.Servers) {
		record.Servers = current.Servers
	}
	record.Run = before.Run
	if current != nil && len(change.RunChanges(before.Run, after.Run)) == 0 {
		record.Run = current.Run
	}
	record.Files = nil
	for _, file := range current.OtherFiles() {
		if undone.File(file.Path) == nil {
			record.Files = append(record.Files, file)
		}
	}
	for _, file := range undone.Before.OtherFiles() {
		if undone.File(file.Path) != nil {
			record.Files = append(record.Files, file)
		}
	}
	state.SortFiles(record.Files)
	return &record
}

// rollback plans to undo what one entry did to one role.
type rollback struct {
	role    *Role
	undone  state.RoleChange
	entryID int
	force   bool
}

func (b rollback) plan() error {
	if !b.force && b.undoesLaterRunPolicy() {
		const problem = "role %s is not rolled back: its actions, secrets or limits were changed after entry %d"
		return diag.Errorf(problem, b.role.Role, b.entryID).
			Hintf("fleet rollback %d --force undoes those changes too", b.entryID)
	}
	var files []FileChange
	paths := b.undone.Paths()
	for _, past := range b.undone.Files {
		now, err := b.role.PlaceOf(past.Path).ReadAmong(paths, state.MaxFileSize)
		if err != nil {
			return diag.Errorf("role %s cannot be rolled back: %w", b.role.Role, err)
		}
		b.role.Owner = now.DirOwner
		restore := b.restoreOtherFile
		if past.Path == policy.SettingsFile {
			restore = b.restoreSettings
		}
		file, err := restore(past, now)
		if err != nil {
			return err
		}
		files = append(files, file)
	}
	if b.undone.File(policy.SettingsFile) == nil {
		changes := confinementChanges(b.role.Before, b.role.After)
		b.role.Changes = append(b.role.Changes, changes...)
		b.role.changesRecord = len(changes) > 0
	}
	b.role.addRunChanges()
	b.role.setFiles(files...)
	return nil
}

// undoesLaterRunPolicy reports whether the rollback would replace a run policy that a later entry gave the role.
func (b rollback) undoesLaterRunPolicy() bool {
	if b.role.Before == nil {
		return false
	}
	now := b.role.Before.Run
	isRestored := len(change.RunChanges(now, state.ExtrasOf(b.role.After).Run)) > 0
	return isRestored && len(change.RunChanges(now, state.ExtrasOf(b.undone.After).Run)) > 0
}

func (b rollback) restoreSettings(past state.FileChange, now safefile.Found) (FileChange, error) {
	r := b.role
	holdsStop := reparse(now.Content).Stopped()
	wasForgotten := b.undone.After == nil && !locked(now.Content, b.undone.Before)
	regainsStop := wasForgotten && reparse(past.OldContent()).Stopped()
	r.Stopped = r.Stopped || regainsStop || holdsStop
	old, err := withStop(past.OldContent(), r.Stopped)
	if err != nil {
		return FileChange{}, err
	}
	// A stop or a resume since the entry does not count as an edit.
	toggled, err := withStop(now.Content, !holdsStop)
	if err != nil {
		return FileChange{}, err
	}
	edited := state.Hash(now.Content) != past.NewHash && state.Hash(toggled) != past.NewHash
	unlocking := locked(now.Content, r.Before) && !locked(old, b.undone.Before)
	switch {
	case r.Stopped && !stoppable(old, b.undone.Before):
		const problem = "role %s is not rolled back: it is stopped, and the old file cannot hold the stop"
		return FileChange{}, diag.Errorf(problem, r.Role).Hintf("run fleet resume %s first", r.Role)
	case b.force || now.Equal(old):
	case edited:
		return FileChange{}, b.editedSince(past.Path)
	case unlocking:
		return FileChange{}, diag.Errorf("role %s is not rolled back: that would unlock it", r.Role).
			Hintf("to unlock it, run fleet rollback %d --force; to keep it locked with nothing allowed, "+
				"set retired: true", b.entryID)
	}
	if !now.Equal(old) {
		changes := r.settingsChanges(now.Content, old, unlocking)
		if regainsStop {
			changes = append(changes, stopChange)
		}
		r.Changes = slices.Concat(changes, r.Changes)
	}
	file := settingsChange(now, old)
	if !now.Exists {
		file.NewMode = past.OldMode
	}
	return file, nil
}

func (b rollback) restoreOtherFile(past state.FileChange, now safefile.Found) (FileChange, error) {
	states := fileStates{path: past.Path, onDisk: now, last: b.role.Before.File(past.Path), data: past.Old}
	if past.Existed {
		// Nothing is known of bytes that fleet did not write, so they count as a grant.
		old := state.WrittenFile{Kind: change.File, Grants: true}
		if recorded := b.undone.Before.File(past.Path); recorded != nil {
			old = *recorded
			old.Grants = old.Grants || old.Hash != state.Hash(past.OldContent())
		}
		old.Mode = past.OldMode
		states.wanted = &old
	}
	states.last = cmp.Or(states.last, &state.WrittenFile{Kind: change.File})
	file := states.render()
	if file.changesNothing() {
		return file, nil
	}
	if !b.force && !past.IsResult(now) {
		return FileChange{}, b.editedSince(past.Path)
	}
	var changes []change.Change
	if past.Path == settings.ServersFile {
		changes = serverChangesBetween(file.Old, file.New)
	}
	if changes == nil {
		changes = []change.Change{states.compare()}
	}
	b.role.Changes = append(b.role.Changes, changes...)
	return file, nil
}

func (b rollback) editedSince(path string) error {
	const problem = "role %s is not rolled back: %s was changed after entry %d"
	return diag.Errorf(problem, b.role.Role, b.role.PlaceOf(path).Path(), b.entryID).
		Hintf("fleet rollback %d --force overwrites it, and keeps what it holds now in the history", b.entryID)
}

// settingsChanges describes the step from one settings file to another.
func (r *Role) settingsChanges(from, to safefile.Content, unlocking bool) []change.Change {
	var before, after policy.Policy
	if r.Before != nil {
		before = r.Before.Policy
	}
	if r.After != nil {
		after = r.After.Policy
	}
	fromFile := reparse(from)
	toFile := reparse(to)
	if toFile.Stopped() {
		// The stop denies every call, so beside it the loss of any other deny would look harmless.
		fromFile.SetStopped(false)
		toFile.SetStopped(false)
	}
	states := change.States{OnDisk: fromFile.Policy(before, after), Wanted: toFile.Policy(before, after)}
	states.OnDisk.Confine = before.Confine
	states.Wanted.Confine = after.Confine
	var changes []change.Change
	if unlocking {
		changes = append(changes, unlockChange)
	}
	changes = append(changes, states.Changes()...)
	if r.returnsToOlderSandbox(from, to) {
		changes = append(changes, olderSandboxChange)
	}
	if len(changes) == 0 {
		return []change.Change{{Op: change.Modify, Kind: change.File, Value: "put back the old bytes"}}
	}
	return changes
}

// returnsToOlderSandbox reports whether a role that stays confined gets back a different sandbox, which
// another version of fleet wrote. The two policies can be equal, so comparing them does not show this.
func (r *Role) returnsToOlderSandbox(from, to safefile.Content) bool {
	if r.Before == nil || r.After == nil || r.Before.Policy.Confine == nil || r.After.Policy.Confine == nil {
		return false
	}
	if settings.HasOtherLock(r.Before.Fingerprint) || !settings.HasOtherLock(r.After.Fingerprint) {
		return false
	}
	return !policy.SameJSON(reparse(from).Get("sandbox").JSON(), reparse(to).Get("sandbox").JSON())
}
