package fleet

import (
	"maps"
	"slices"
	"strings"

	"fleet/internal/diag"
	"fleet/internal/manifest"
	"fleet/internal/plan"
	"fleet/internal/policy"
	"fleet/internal/state"
)

// ownersIn returns the included file that each role, folder and profile was last synced from.
func ownersIn(record *state.Record) map[manifest.Claim]string {
	owners := map[manifest.Claim]string{}
	listed := map[string]bool{}
	for _, t := range record.Targets() {
		origin := record.Get(t.Dir).Origin
		var profiles []string
		if !listed[origin.File] {
			profiles = strings.Fields(origin.Profiles)
			listed[origin.File] = true
		}
		for _, claim := range manifest.ClaimsOf(t.Role, t.Dir, profiles) {
			owners[claim] = origin.File
		}
	}
	return owners
}

// brokenFiles returns the name of each included file with a mistake, by the path that the record gives it.
func brokenFiles(m *manifest.Manifest) map[string]string {
	broken := map[string]string{}
	for name := range m.Broken {
		broken[m.Short(name)] = name
	}
	return broken
}

// holdBrokenRoles gives the manifest the roles of each file with a mistake, as they were last synced.
func holdBrokenRoles(m *manifest.Manifest, record *state.Record) {
	broken := brokenFiles(m)
	taken := map[string]bool{}
	for _, role := range m.Roles {
		taken[strings.ToLower(role.Name)] = true
		taken[role.Dir] = true
	}
	for _, t := range record.Targets() {
		last := record.Get(t.Dir)
		file := broken[last.Origin.File]
		if file == "" || last.Origin.Left || taken[strings.ToLower(t.Role)] || taken[t.Dir] {
			continue
		}
		m.KeepLastSynced(lastSyncedRole(t, last, file), manifest.OwnEntries(last.Origin.Own), last.Hook.Reasons())
	}
}

// markLeft notes in the record which roles their included file no longer has on this host, so that
// a later mistake in that file does not bring them back.
func markLeft(record *state.Record, m *manifest.Manifest, removed []plan.RemovedRole) {
	broken := brokenFiles(m)
	for _, role := range removed {
		last := *record.Get(role.Dir)
		if file := last.Origin.File; file != "" && broken[file] == "" {
			last.Origin.Left = true
			record.Set(role.Target, &last)
		}
	}
}

func lastSyncedRole(t state.Target, last *state.Written, file string) *policy.Role {
	role := &policy.Role{
		Name:           t.Role,
		Pos:            diag.Pos{File: file},
		Dir:            t.Dir,
		FollowSymlinks: t.Follow,
		Policy:         last.Policy,
		Message:        last.Hook.Message,
		User:           last.Origin.User,
		ConfigDir:      last.Origin.ConfigDir,
		Retired:        last.Origin.Retired,
	}
	nameExtras(role, last.Extras)
	if !last.Hook.Guard {
		role.Accept = []policy.Acceptance{{Code: policy.AgentMode, Reason: "as at the last sync", Pos: role.Pos}}
	}
	return role
}

// nameExtras gives role the names of its last synced files and servers. The record does not hold their content.
func nameExtras(role *policy.Role, last state.Extras) {
	origin := &policy.Origin{Layer: "last sync", Pos: role.Pos}
	for _, written := range last.Files {
		file := policy.File{Kind: policy.FileKind(written.Kind), Name: written.Name, Path: written.Path}
		if written.Grants {
			file.Grants = "grants what it did at the last sync"
		}
		role.Files = append(role.Files, policy.Entry[policy.File]{Value: file, Origin: origin})
	}
	for _, name := range slices.Sorted(maps.Keys(last.Servers)) {
		server := policy.Server{Name: name, Secrets: last.Run.ServerSecrets[name]}
		role.Servers = append(role.Servers, policy.Entry[policy.Server]{Value: server, Origin: origin})
	}
	role.CheckoutInstructions = last.Run.CheckoutInstructions
	role.Limits = last.Run.Limits
	role.Actions = last.Run.Actions
	role.Secrets = last.Run.Secrets
	role.Vars = last.Run.Vars
}

// roleToStart returns the role that a run is held to. An upgrade can make a mistake of a team's file, by
// guarding more keys. A role that an earlier version synced from such a file still starts with those keys,
// until a sync takes them away.
func (f *Fleet) roleToStart(role *policy.Role) *policy.Role {
	if f.Manifest.Broken[role.Pos.File] == nil || f.record == nil {
		return role
	}
	for _, t := range f.record.Targets() {
		if last := f.record.Get(t.Dir); t.Dir == role.Dir && last.Origin.Own == "" {
			synced := lastSyncedRole(t, last, role.Pos.File)
			f.Manifest.ApplyCeiling(synced, last.Hook.Reasons())
			return synced
		}
	}
	return role
}

// publishHeld lets the users of roles whose file has a mistake read their record, so that they can still run them.
func publishHeld(w *writer, m *manifest.Manifest) (warnings diag.List) {
	broken := brokenFiles(m)
	isHeld := func(last *state.Written) bool { return broken[last.Origin.File] != "" }
	if err := w.store.SaveHeld(w.record, isHeld); err != nil {
		warnings.Add(diag.Pos{}, "other users cannot run the roles of a file with a mistake: %w", err)
	}
	return warnings
}

// HeldWarnings says that the top file or the role's own file has a mistake, if one has.
func (f *Fleet) HeldWarnings(role *policy.Role) diag.List {
	if len(f.refusedSettings) > 0 {
		problem := diag.At(f.refusedSettings[0].Pos, "this setting is a mistake, so no role can be synced")
		return diag.List{problem.Hintf("fleet diff shows the mistake")}
	}
	if f.Manifest.Broken[role.Pos.File] == nil {
		return nil
	}
	warning := diag.At(role.Pos, "it has a mistake, so %s is as it was last synced", role.Name)
	return diag.List{warning.Hintf("fleet diff shows the mistake")}
}
