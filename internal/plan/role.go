package plan

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"slices"

	"fleet/internal/policy"
	"fleet/internal/policy/change"
	"fleet/internal/state"
	"fleet/internal/system/safefile"
	"fleet/internal/system/unixuser"
)

// DefaultMode is the mode of a new file for which no other is asked.
const DefaultMode fs.FileMode = 0o644

// Role is the plan for one role. If it has failed, Err says why.
type Role struct {
	state.Target
	Action Action
	Err    error
	// Changes describes the plan to a reviewer.
	Changes []change.Change
	// HeldBack holds the gains that were left out of Changes and Files.
	HeldBack []change.Change
	// Files holds the files that change, one for each path, in the order in which they must be written.
	Files []FileChange

	// Before and After are the role's record. Nil means that it has none.
	Before, After *state.Written
	// Owner gets what root creates for the role. Nil means fleet's own user.
	Owner *unixuser.Owner
	// Stopped means that the role refuses every call until it is resumed.
	Stopped bool
	// StopInEffect means that the role's file holds the stop already, or that the role has no folder yet.
	// Only the plan of a sync sets it.
	StopInEffect bool
	// OwnsLog means that the role's log folder is to be Owner's. A rollback does
	// not know the role's user, and leaves the folder as it is.
	OwnsLog bool

	// last is what the last sync gave the role besides its settings. It may be known although Before is not.
	last state.Extras
	// changesRecord means that Changes holds something which needs applying even if no file changes.
	changesRecord bool
	caveats       caveats
	// states is set if the plan was made with examples, and the role changes.
	states *change.States
	// settingsID is the same for two roles that symlinks lead to one settings file.
	settingsID safefile.ID
	// digest is the role's part of the plan's ID. It covers what is held back too.
	digest []byte
}

// FileChange creates, changes or removes one file of a role. It is applied only if the file still holds Old.
type FileChange struct {
	// Path starts at the role's folder.
	Path     string
	Old, New safefile.Content
	OldMode  fs.FileMode
	// NewMode is 0 if the file keeps its mode. A new file then gets [DefaultMode].
	NewMode fs.FileMode
	// SetAside means that what is at Path cannot go into the history, and is renamed.
	SetAside bool

	// grants means that the new file may let the role do something that its settings alone would not.
	grants bool
}

// settingsChange returns the change that gives a settings file the content next.
func settingsChange(found safefile.Found, next safefile.Content) FileChange {
	return FileChange{Path: policy.SettingsFile, Old: found.Content, OldMode: found.Mode, New: next}
}

func (f FileChange) changesNothing() bool {
	return f.Old.Equal(f.New) && (f.NewMode == 0 || f.NewMode == f.OldMode)
}

// Writes reports whether any of the role's files, or its run policy, is to change.
func (r *Role) Writes() bool { return r.Action != None && r.Action != Error }

// Failed reports whether the role could not be done.
func (r *Role) Failed() bool { return r.Action == Error }

// HoldsBack reports whether the role is synced without some of its gains.
func (r *Role) HoldsBack() bool { return len(r.HeldBack) > 0 && !r.Failed() }

// UndoesEdit reports whether one of the role's files was edited by hand, and is put right.
func (r *Role) UndoesEdit() bool { return r.Writes() && change.AnyDrift(r.Changes) }

// Fail marks the role as one that could not be done.
func (r *Role) Fail(err error) {
	r.Action = Error
	r.Err = err
}

// SyncedExtras returns what the last sync gave the role besides its settings.
func (r *Role) SyncedExtras() state.Extras { return r.last }

// FormerName returns the name that the role's folder was last synced under, if that was another.
func (r *Role) FormerName() string {
	if r.Before == nil || r.Before.Hook.Role == r.Role {
		return ""
	}
	return r.Before.Hook.Role
}

// setFiles keeps those of files that change something, in a safe order, and sets the action.
func (r *Role) setFiles(files ...FileChange) {
	r.Files = slices.DeleteFunc(files, FileChange.changesNothing)
	if len(r.Files) == 0 && !r.changesRecord {
		r.Files = nil
		r.Changes = nil
		r.Action = None
		return
	}
	slices.SortFunc(r.Files, func(a, b FileChange) int {
		return cmp.Or(cmp.Compare(r.phaseOf(a), r.phaseOf(b)), cmp.Compare(a.Path, b.Path))
	})
	r.Action = Update
	for _, file := range r.Files {
		switch {
		case file.Path != policy.SettingsFile:
		case !file.Old.Exists:
			r.Action = Create
		case !file.New.Exists:
			r.Action = Delete
		}
	}
}

// phase orders the writes of one role, so that everything that it loses is gone before it gains anything.
type phase int

const (
	// lockFirst is for the settings of a role that was never synced, and so may have no lock yet.
	lockFirst phase = iota
	// takeAway is for a file that is removed, or is replaced by one that grants nothing.
	takeAway
	// swapSettings is for the settings of a role that has a record.
	swapSettings
	// replaceGrant is for a file that is replaced by one that grants something.
	replaceGrant
	// addFile is for a new file.
	addFile
	// unlockLast is for the settings of a role that leaves the record, and so may lose its lock.
	unlockLast
)

func (r *Role) phaseOf(file FileChange) phase {
	isSettings := file.Path == policy.SettingsFile
	switch {
	case isSettings && r.Before == nil:
		return lockFirst
	case isSettings && r.After == nil:
		return unlockLast
	case isSettings:
		return swapSettings
	case !file.Old.Exists:
		return addFile
	case file.grants:
		return replaceGrant
	}
	return takeAway
}

// addTextToDigest makes the plan's ID depend on a change that is not to a whole file.
func (r *Role) addTextToDigest(words ...string) {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q", r.Dir, words))
	r.digest = append(r.digest, sum[:]...)
}

// addToDigest makes the plan's ID depend on file, if it changes.
func (r *Role) addToDigest(file FileChange) {
	if file.changesNothing() {
		return
	}
	text := fmt.Appendf(nil, "%q %s %s", r.PlaceOf(file.Path).Path(), state.Hash(file.Old), state.Hash(file.New))
	if file.NewMode != 0 {
		text = fmt.Appendf(text, " %o %o", file.OldMode, file.NewMode)
	}
	sum := sha256.Sum256(text)
	r.digest = append(r.digest, sum[:]...)
}
