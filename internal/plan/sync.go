package plan

import (
	"context"
	"runtime"
	"slices"

	"fleet/internal/claude"
	"fleet/internal/diag"
	"fleet/internal/hook/hookcmd"
	"fleet/internal/manifest"
	"fleet/internal/parallel"
	"fleet/internal/policy"
	"fleet/internal/policy/change"
	"fleet/internal/state"
	"fleet/internal/system/realpath"
	"fleet/internal/system/safefile"
)

// Sync is what a sync is planned from.
type Sync struct {
	Manifest *manifest.Manifest
	// Options are the resolved ones.
	Options manifest.Options
	// Roles are those to plan for.
	Roles  []*policy.Role
	Record *state.Record
	// Force replaces a file that cannot be edited.
	Force bool
	// NoWiden holds back every gain. The plan's ID is still that of the whole change.
	NoWiden bool
	// RefuseRivals fails a role whose folder another manifest syncs. Otherwise that is a warning.
	RefuseRivals bool
	// Examples gives each change that widens a call that it lets through, and each new rule its reason.
	Examples bool
	// Kinds are the kinds of file that a role has besides its settings. Nil means those of [fileKinds].
	Kinds    []KindRow
	Progress parallel.Progress

	// formerDirs holds the folders that the last syncs gave the roles that now have another.
	formerDirs map[string]string
	rivals     *rivals
	stopped    map[string]bool
	hookSwap   hookSwap
	sites      sites
}

// HookOf returns the hook as role calls it.
func HookOf(role *policy.Role, o manifest.Options) hookcmd.Hook {
	return hookcmd.Hook{
		Program: o.Hook, Log: state.Dir(o.StateDir).LogFile(role.Name), Role: role.Name, Message: role.Message,
		Denies: hookcmd.EncodeDenies(role), Guard: role.GuardsMode(),
	}
}

// Plan reads every role's file. A role's own failure is in the plan.
func (s Sync) Plan(ctx context.Context) (p *Plan, err error) {
	p = &Plan{Roles: make([]*Role, len(s.Roles))}
	if s.stopped, err = state.Dir(s.Options.StateDir).Stopped(); err != nil {
		return nil, err
	}
	s.hookSwap = s.findHookSwap()
	p.HookAwaitsApproval = s.hookSwap.instead(nil) != ""
	p.Removed = RemovedRoles(s.Record, s.Manifest, s.Options.Host)
	if s.Kinds == nil {
		s.Kinds = fileKinds
	}
	s.rivals = &rivals{}
	s.formerDirs = map[string]string{}
	for _, removed := range p.Removed {
		s.formerDirs[removed.Role] = removed.Dir
	}
	stopWarnings := s.passOnStops(p.Removed)
	s.sites = newSites(s.Manifest, s.Options, claude.NewReader(s.Options.ManagedDir))
	parallel.Each(ctx, len(s.Roles), runtime.GOMAXPROCS(0), s.Progress, func(i int) {
		p.Roles[i] = s.planRole(s.Roles[i])
		if s.holdsBackOnlyWithdrawals(s.Roles[i], p.Roles[i]) {
			whole := s
			whole.NoWiden = false
			p.Roles[i] = whole.planRole(s.Roles[i])
		}
		p.Roles[i] = s.withApprovedIdentity(s.Roles[i], p.Roles[i])
	})
	if ctx.Err() != nil {
		return nil, diag.Errorf("interrupted; nothing was changed")
	}
	p.refuseSharedFiles()
	p.identify()
	p.addExamples()
	p.Warnings = slices.Concat(s.Record.Warnings, unknownUsers(s.Roles), stopWarnings)
	p.addCaveats(s.Options.StateDir)
	return p, nil
}

// holdsBackOnlyWithdrawals reports whether all that r holds back is the loss of keys that the top file has closed.
func (s Sync) holdsBackOnlyWithdrawals(role *policy.Role, r *Role) bool {
	isGain := func(c change.Change) bool { return !s.Manifest.Withdraws(role, c) }
	return r.HoldsBack() && !slices.ContainsFunc(r.HeldBack, isGain)
}

// refuseSharedFiles catches two roles that symlinks lead to one file.
func (p *Plan) refuseSharedFiles() {
	first := make(map[safefile.ID]*Role, len(p.Roles))
	for _, r := range p.Roles {
		if r.Action == Error {
			continue
		}
		other := first[r.settingsID]
		if other == nil {
			first[r.settingsID] = r
			continue
		}
		const hint = "give each a folder and a .claude of its own"
		// The role whose real folder holds the file keeps it, so that no team's symlink holds up another team.
		if isDirect(r) && r.Before != nil {
			first[r.settingsID] = r
			r = other
			other = first[r.settingsID]
		}
		if isDirect(other) && other.Before != nil {
			const problem = "role %s leads through a symlink to the settings file of %s, so it is not synced"
			r.Fail(diag.Errorf(problem, r.Role, other.Role).Hintf(hint))
			continue
		}
		const problem = "roles %s and %s have one settings file, through a symlink, so neither is synced"
		err := diag.Errorf(problem, other.Role, r.Role).Hintf(hint)
		r.Fail(err)
		other.Fail(err)
	}
}

func isDirect(r *Role) bool { return realpath.Of(r.Place().Path()) == r.Place().Path() }
