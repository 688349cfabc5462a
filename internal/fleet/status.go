package fleet

import (
	"context"
	"runtime"
	"slices"
	"time"

	"fleet/internal/confine"
	"fleet/internal/denylog"
	"fleet/internal/diag"
	"fleet/internal/parallel"
	"fleet/internal/plan"
	"fleet/internal/runs"
)

// StatusResult is how each selected role stands. Programs rely on every JSON field.
type StatusResult struct {
	Roles    []RoleStatus `json:"roles"`
	Warnings diag.List    `json:"-"`
	// Unlocked names the roles that left the manifest, and have lost their lock or are above the ceiling.
	Unlocked []string `json:"unlocked,omitempty"`
}

// RoleStatus is how one role stands.
type RoleStatus struct {
	Name    string `json:"name"`
	InSync  bool   `json:"in_sync"`
	Stopped bool   `json:"stopped"`
	// Confined means that the role's file holds its sandbox, and Reach says what that leaves open.
	Confined bool           `json:"confined"`
	Reach    *confine.Reach `json:"reach,omitempty"`
	// Agents holds those that fleet run started.
	Agents []runs.Agent `json:"agents"`
	// LastRefusal is nil if the log has none.
	LastRefusal *time.Time `json:"last_refusal"`
	// Verified holds the builds on which the role has passed fleet verify.
	Verified []string `json:"verified"`
}

// Fine reports whether every role is in sync and at work.
func (s *StatusResult) Fine() bool {
	return len(s.Unlocked) == 0 && !slices.ContainsFunc(s.Roles, func(r RoleStatus) bool { return !r.InSync || r.Stopped })
}

// Status says how each selected role stands. It runs no program.
func Status(ctx context.Context, f *Fleet) (*StatusResult, error) {
	p, err := currentPlan(ctx, f)
	if err != nil {
		return nil, err
	}
	result := &StatusResult{Roles: make([]RoleStatus, len(p.Roles)), Warnings: slices.Concat(f.HostWarnings(), p.Warnings)}
	verified, unlisted := f.State().Verified(), make([]bool, len(p.Roles))
	parallel.Each(ctx, len(p.Roles), runtime.GOMAXPROCS(0), nil, func(i int) {
		r, confinement := p.Roles[i], f.Roles[i].Confine
		agents, err := runs.Of(f.State(), r.Role).Agents()
		unlisted[i] = err != nil
		status := RoleStatus{
			Name: r.Role, InSync: r.Action == plan.None, Stopped: r.Stopped, Agents: agents,
			LastRefusal: denylog.LastRefusal(f.State(), r.Role), Verified: append([]string{}, verified.Builds(r.Dir)...),
		}
		if status.InSync && confinement != nil {
			status.Confined, status.Reach = true, confine.ReachOf(f.Roles[i].Policy)
		}
		result.Roles[i] = status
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
	if len(unknown) > 0 {
		result.Warnings.Add(diag.Pos{}, "cannot list all the running agents of %s", diag.Names(unknown)).Hintf("run fleet as the role's user or as root, and look at runs in the role's log folder")
	}
	for _, removed := range p.Removed {
		if removed.Open() && len(f.globs) == 0 {
			result.Unlocked = append(result.Unlocked, removed.Role)
		}
	}
	return result, context.Cause(ctx)
}
