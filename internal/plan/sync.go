package plan

import (
	"context"
	"runtime"
	"slices"

	"fleet/internal/diag"
	"fleet/internal/hookcmd"
	"fleet/internal/manifest"
	"fleet/internal/parallel"
	"fleet/internal/policy"
	"fleet/internal/safefile"
	"fleet/internal/settings"
	"fleet/internal/state"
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
	NoWiden  bool
	Progress parallel.Progress
}

// HookOf returns the hook as role calls it.
func HookOf(role *policy.Role, o manifest.Options) hookcmd.Hook {
	return hookcmd.Hook{Program: o.Hook, Log: state.Dir(o.StateDir).LogFile(role.Name), Role: role.Name, Message: role.Message}
}

// Plan reads every role's file. It fails only if ctx ends; a role's own failure
// is in the plan.
func (s Sync) Plan(ctx context.Context) (*Plan, error) {
	p := &Plan{Roles: make([]*Role, len(s.Roles))}
	unrecorded := make([]bool, len(s.Roles))
	parallel.Each(ctx, len(s.Roles), runtime.GOMAXPROCS(0), s.Progress, func(i int) {
		p.Roles[i], unrecorded[i] = s.role(s.Roles[i])
	})
	if ctx.Err() != nil {
		return nil, diag.Errorf("interrupted; nothing was changed")
	}
	p.refuseSharedFiles()
	p.identify()
	for _, t := range Departed(s.Record, s.Manifest.OnHost(s.Options.Host)) {
		p.Left = append(p.Left, Left{t, stillLocked(t, s.Record.Get(t.Dir))})
	}
	p.Warnings = slices.Concat(s.Record.Warnings, unknownUsers(s.Roles))
	var names []string
	for i, r := range p.Roles {
		if unrecorded[i] {
			names = append(names, r.Role)
		}
	}
	if len(names) > 0 {
		p.Warnings.Add(diag.Pos{File: s.Options.StateDir}, "the state is missing for %s that fleet has locked before: %s",
			diag.Count(len(names), "role"), diag.Names(names)).
			Hintf("a sync records them anew and no rule is lost, but a settings key that has left the manifest since stays in its file")
	}
	return p, nil
}

// refuseSharedFiles catches two roles that symlinks lead to one file.
func (p *Plan) refuseSharedFiles() {
	first := map[safefile.ID]*Role{}
	for _, r := range p.Roles {
		if r.Action == Error {
			continue
		}
		other := first[r.file]
		if other == nil {
			first[r.file] = r
			continue
		}
		err := diag.Errorf("roles %s and %s have one settings file, through a symlink, so neither is synced", other.Role, r.Role).
			Hintf("give each a folder and a .claude of its own")
		r.Fail(err)
		other.Fail(err)
	}
}

// Departed returns the recorded files that none of roles has.
func Departed(record *state.Record, roles []*policy.Role) []state.Target {
	listed := make(map[string]bool, len(roles))
	for _, r := range roles {
		listed[r.Dir] = true
	}
	return slices.DeleteFunc(record.Targets(), func(t state.Target) bool { return listed[t.Dir] })
}

func stillLocked(t state.Target, last *state.Written) bool {
	found, err := t.Place().Read(settings.MaxSize)
	return err == nil && locked(found.Content, last)
}

// locked reports whether Claude Code would load c, and nothing would then wait.
func locked(c safefile.Content, last *state.Written) bool {
	file, err := settings.Parse("", c.Data)
	if last == nil {
		last = &state.Written{}
	}
	return err == nil && file.Loadable() && file.Locked(last.Hook.Program)
}
