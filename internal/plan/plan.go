// Package plan works out what a command would change, from the roles, the disk
// and the state. It only reads. Diff prints a plan, and apply carries one out.
package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/hashicorp/go-multierror"

	"fleet/internal/diag"
	"fleet/internal/policy/change"
	"fleet/internal/state"
	"fleet/internal/system/safefile"
	"fleet/internal/system/unixuser"
)

// Action is what happens to a role's settings file.
type Action string

// The actions. Only a rollback deletes.
const (
	None   Action = "none"
	Create Action = "create"
	Update Action = "update"
	Delete Action = "delete"
	Error  Action = "error"
)

// Plan is plain data: everything that a command would do.
type Plan struct {
	// Urgent lets the files be written even if the history cannot be. A stop loses no bytes.
	Urgent bool
	// ID is a hash of the paths with their old and new bytes.
	ID    string
	Roles []*Role
	// Removed holds the roles that were synced once and are no longer in the manifest.
	Removed  []RemovedRole
	Warnings diag.List
	// HookAwaitsApproval means that options.hook names another program than the roles have, so
	// that nothing may run it before a sync has let it through.
	HookAwaitsApproval bool

	// betweenManifests means that the plan comes from [Between].
	betweenManifests bool
}

// Role is the plan for one settings file.
type Role struct {
	state.Target
	Action  Action
	Err     error
	Changes []change.Change
	// HeldBack holds the gains that were left out of Changes and New.
	HeldBack []change.Change

	// Old and New are set only if the file changes.
	Old, New safefile.Packed
	// Before and After are the file's record; nil means none.
	Before, After *state.Written
	// Owner gets what root creates for the role. Nil means fleet's own user.
	Owner *unixuser.Owner
	// SetAside means that what is there cannot go into the history, and is renamed.
	SetAside bool
	// Stopped means that the role refuses every call until it is resumed.
	Stopped bool
	// OwnsLog means that the role's log folder is to be Owner's. A rollback does
	// not know the role's user, and leaves the folder as it is.
	OwnsLog bool

	// unrecorded means that fleet's lock is on the file, and the state does not know it.
	unrecorded bool
	// doubt is why Claude Code may drop the file all the same.
	doubt error
	// rival is another manifest that syncs the same folder.
	rival string
	// vanished means that the folder of a role that was synced is gone.
	vanished bool
	// states is set if the plan was made with examples, and the role changes.
	states *change.States
	// hooksOff means that the file as it is turns off every hook.
	hooksOff bool
	file     safefile.ID
	digest   [sha256.Size]byte
}

// Writes reports whether the role's file is to change.
func (r *Role) Writes() bool { return r.Action != None && r.Action != Error }

// Failed reports whether the role could not be done.
func (r *Role) Failed() bool { return r.Action == Error }

// HoldsBack reports whether the role is synced without some of its gains.
func (r *Role) HoldsBack() bool { return len(r.HeldBack) > 0 && !r.Failed() }

// UndoesEdit reports whether the role's file was edited by hand, and is put right.
func (r *Role) UndoesEdit() bool { return r.Writes() && change.AnyDrift(r.Changes) }

// Fail marks the role as one that could not be done.
func (r *Role) Fail(err error) {
	r.Action, r.Err = Error, err
}

// setContent plans for the file to go from old to next.
func (r *Role) setContent(old, next safefile.Content) {
	switch {
	case old.Equal(next):
		r.Action, r.Changes = None, nil
		return
	case !old.Exists:
		r.Action = Create
	case !next.Exists:
		r.Action = Delete
	default:
		r.Action = Update
	}
	r.Old, r.New = old.Pack(), next.Pack()
}

// Err gathers the failures of all roles.
func (p *Plan) Err() error {
	var all *multierror.Error
	for _, r := range p.Roles {
		if r.Err != nil {
			all = multierror.Append(all, r.Err)
		}
	}
	return all.ErrorOrNil()
}

// Programs returns the hook programs that the roles are to have.
func (p *Plan) Programs() []string {
	var programs []string
	for _, r := range p.Roles {
		if r.After != nil && !slices.Contains(programs, r.After.Hook.Program) {
			programs = append(programs, r.After.Hook.Program)
		}
	}
	return programs
}

// Names returns the names of the roles that keep chooses.
func (p *Plan) Names(keep func(*Role) bool) []string {
	var names []string
	for _, r := range p.Roles {
		if keep(r) {
			names = append(names, r.Role)
		}
	}
	return names
}

func digestOf(t state.Target, old, next safefile.Content) [sha256.Size]byte {
	return sha256.Sum256(fmt.Appendf(nil, "%q %s %s", t.Place().Path(), state.Hash(old), state.Hash(next)))
}

// identify sets the ID. A role with nothing to change adds nothing to it, so an
// edit to somebody's own keys in such a role does not void a reviewed plan.
func (p *Plan) identify() {
	h := sha256.New()
	for _, r := range p.Roles {
		if r.digest != [sha256.Size]byte{} {
			h.Write(r.digest[:])
		}
	}
	p.ID = hex.EncodeToString(h.Sum(nil)[:6])
}

// Writes reports whether any role's file is to change.
func (p *Plan) Writes() bool { return slices.ContainsFunc(p.Roles, (*Role).Writes) }

// Differs reports whether a file is to change, or a role that left the manifest is open.
// Between two manifests, any role that left is a difference.
func (p *Plan) Differs() bool {
	return p.Writes() || slices.ContainsFunc(p.Removed, RemovedRole.Open) || p.betweenManifests && len(p.Removed) > 0
}

// AwaitsReview reports whether a gain is held back, or a role that left the manifest is open.
func (p *Plan) AwaitsReview() bool {
	return slices.ContainsFunc(p.Roles, (*Role).HoldsBack) || slices.ContainsFunc(p.Removed, RemovedRole.Open)
}

// UndoesEdit reports whether the plan undoes an edit by hand in any role.
func (p *Plan) UndoesEdit() bool { return slices.ContainsFunc(p.Roles, (*Role).UndoesEdit) }
