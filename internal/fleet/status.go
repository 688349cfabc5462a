package fleet

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"time"

	"fleet/internal/confine"
	"fleet/internal/diag"
	"fleet/internal/hook/denylog"
	"fleet/internal/parallel"
	"fleet/internal/plan"
	"fleet/internal/policy"
	"fleet/internal/state"
	"fleet/internal/state/runs"
)

// StatusResult is how each selected role stands. Programs rely on every JSON field.
type StatusResult struct {
	Roles    []RoleStatus `json:"roles"`
	Warnings diag.List    `json:"-"`
	// Unlocked names the roles that left the manifest, and have lost their lock or are above the ceiling.
	Unlocked []string `json:"unlocked,omitempty"`
	// Removed holds those roles, and each other that left the manifest or the host and still has runs.
	Removed []RemovedStatus `json:"removed,omitempty"`
}

// RemovedStatus is how a role stands that was synced once, and is no longer one of this host.
type RemovedStatus struct {
	Name string `json:"name"`
	// Open means that it has lost its lock, or lacks something that forbid or require asks for.
	Open   bool         `json:"open"`
	Agents []runs.Agent `json:"agents"`
}

// RoleStatus is how one role stands.
type RoleStatus struct {
	Name    string `json:"name"`
	InSync  bool   `json:"in_sync"`
	Stopped bool   `json:"stopped"`
	// StopUnfinished means that the role was to be stopped, but its file does not hold the stop.
	// fleet run starts no agent in it, while any other agent keeps its rules.
	StopUnfinished bool `json:"stop_unfinished,omitempty"`
	// Retired means that the manifest retires the role.
	Retired bool `json:"retired"`
	// Confined means that the role's file holds its sandbox, and Reach says what that leaves open.
	Confined bool           `json:"confined"`
	Reach    *confine.Reach `json:"reach,omitempty"`
	// Agents holds those that fleet run started.
	Agents []runs.Agent `json:"agents"`
	// LastOutcome is that of the last run to end, or empty if none has.
	LastOutcome runs.Outcome `json:"last_outcome"`
	// OutdatedRuns counts the live runs that hold something which the role has lost.
	// A role that has any is not in sync.
	OutdatedRuns int `json:"outdated_runs"`
	// LastRefusal is nil if the log has none.
	LastRefusal *time.Time `json:"last_refusal"`
	// Verified holds the builds on which the role's present policy has passed fleet verify.
	Verified []string `json:"verified"`
}

// Fine reports whether every role is in sync, and none is stopped or unlocked.
func (s *StatusResult) Fine() bool {
	needsAttention := func(r RoleStatus) bool { return !r.InSync || r.Stopped }
	return len(s.Unlocked) == 0 && !slices.ContainsFunc(s.Roles, needsAttention)
}

// Status says how each selected role stands. It runs no program.
func Status(ctx context.Context, f *Fleet) (*StatusResult, error) {
	p, err := currentPlan(ctx, f)
	if err != nil {
		return nil, err
	}
	result := &StatusResult{
		Roles:    make([]RoleStatus, len(p.Roles)),
		Warnings: slices.Concat(f.HostWarnings(), p.Warnings),
	}
	verified := f.State().Verified()
	unlisted := make([]bool, len(p.Roles))
	parallel.Each(ctx, len(p.Roles), runtime.GOMAXPROCS(0), nil, func(i int) {
		status, err := roleStatus(f.State(), f.Roles[i], p.Roles[i], verified)
		result.Roles[i] = status
		unlisted[i] = err != nil
	})
	var unknown []string
	for i, r := range p.Roles {
		if r.Err != nil {
			result.Warnings.Add(diag.Pos{}, "%w", r.Err)
		}
		if unlisted[i] {
			unknown = append(unknown, r.Role)
		}
	}
	if len(f.globs) == 0 {
		unknown = append(unknown, result.addRemoved(f.State(), p.Removed)...)
	}
	if len(unknown) > 0 {
		result.Warnings.Add(diag.Pos{}, "cannot list all the running agents of %s", diag.Names(unknown)).
			Hintf("run fleet as the role's user or as root, and look at runs in the role's log folder")
	}
	return result, context.Cause(ctx)
}

// addRemoved adds the removed roles that are open or have runs. It returns those whose runs cannot all be listed.
func (s *StatusResult) addRemoved(dir state.Dir, roles []plan.RemovedRole) (unknown []string) {
	for _, removed := range roles {
		status := RemovedStatus{Name: removed.Role, Open: removed.Open(), Agents: []runs.Agent{}}
		// The runs of a role that only has another folder now are listed with that role.
		if !slices.ContainsFunc(s.Roles, func(r RoleStatus) bool { return r.Name == removed.Role }) {
			var err error
			if status.Agents, err = runs.Of(dir, removed.Role).Agents(); err != nil {
				unknown = append(unknown, removed.Role)
			}
		}
		// A run under --dir outlives the role's own folder.
		if removed.AboveCeiling && len(status.Agents) > 0 {
			status.Open = true
		}
		if status.Open {
			s.Unlocked = append(s.Unlocked, removed.Role)
		}
		if status.Open || len(status.Agents) > 0 {
			s.Removed = append(s.Removed, status)
		}
	}
	return unknown
}

// roleStatus says how one role stands. An error means that it may have more runs than the status lists.
func roleStatus(dir state.Dir, role *policy.Role, planned *plan.Role, verified state.Verified) (RoleStatus, error) {
	folder := runs.Of(dir, role.Name)
	agents, listErr := folder.Agents()
	outdated, countErr := folder.CountOutdated(role.Policy, planned.SyncedExtras())
	reach := planned.ReachOnDisk(role)
	status := RoleStatus{
		Name:           role.Name,
		InSync:         planned.Action == plan.None && outdated == 0,
		Stopped:        planned.StopInEffect,
		StopUnfinished: planned.Stopped && !planned.StopInEffect,
		Retired:        role.Retired,
		Confined:       reach != nil,
		Reach:          reach,
		Agents:         agents,
		LastOutcome:    folder.LastOutcome(),
		OutdatedRuns:   outdated,
		LastRefusal:    denylog.LastRefusal(dir, role.Name),
		Verified:       []string{},
	}
	// A file that is out of sync does not hold the policy that passed.
	if planned.Action == plan.None && verified.HasPasses(role.Dir) {
		id := state.IdentifyPolicy(role.Policy, role.GuardsMode()).With(planned.SyncedExtras())
		status.Verified = append(status.Verified, verified.Builds(role.Dir, id)...)
	}
	return status, errors.Join(listErr, countErr)
}
