// Package plan works out what a command would change, from the roles, the disk
// and the state. It only reads. Diff prints a plan, and apply carries one out.
package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"github.com/hashicorp/go-multierror"

	"fleet/internal/diag"
)

// Action sums up what happens to a role. Create and Delete are said of its settings file.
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

// identify sets the ID. A role with nothing to change adds nothing to it, so an
// edit to somebody's own keys in such a role does not void a reviewed plan.
func (p *Plan) identify() {
	h := sha256.New()
	for _, r := range p.Roles {
		h.Write(r.digest)
	}
	p.ID = hex.EncodeToString(h.Sum(nil)[:6])
}

// Writes reports whether any role's file is to change.
func (p *Plan) Writes() bool { return slices.ContainsFunc(p.Roles, (*Role).Writes) }

// Differs reports whether a file is to change, or a role that left the manifest is open.
// Between two manifests, any role that left is a difference.
func (p *Plan) Differs() bool {
	if p.betweenManifests && len(p.Removed) > 0 {
		return true
	}
	return p.Writes() || slices.ContainsFunc(p.Removed, RemovedRole.Open)
}

// AwaitsReview reports whether a gain is held back, or a role that left the manifest is open.
func (p *Plan) AwaitsReview() bool {
	return slices.ContainsFunc(p.Roles, (*Role).HoldsBack) || slices.ContainsFunc(p.Removed, RemovedRole.Open)
}

// UndoesEdit reports whether the plan undoes an edit by hand in any role.
func (p *Plan) UndoesEdit() bool { return slices.ContainsFunc(p.Roles, (*Role).UndoesEdit) }
