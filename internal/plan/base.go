package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"fleet/internal/hook/hookcmd"
	"fleet/internal/manifest"
	"fleet/internal/policy"
	"fleet/internal/policy/change"
	"fleet/internal/settings"
	"fleet/internal/state"
	"fleet/internal/system/safefile"
)

// Between plans the step from one manifest to another, for every host, as if each
// role were in sync with base. It reads nothing, so it has no ID.
func Between(base, next *manifest.Manifest, kept HandKept, globs []string) *Plan {
	p := &Plan{betweenManifests: true}
	before := make(map[string]*policy.Role, len(base.Roles))
	for _, role := range base.Roles {
		before[role.Dir] = role
	}
	formerDirs := make(map[string]string, len(base.Roles))
	for _, role := range base.Roles {
		formerDirs[role.Name] = role.Dir
	}
	from := declaredIn(base)
	to := declaredIn(next)
	ceiling := ceilingChanges(base, next)
	for _, role := range next.Roles {
		if manifest.Matches(globs, role.Name) {
			r := planBetween(from, to, ceiling, before[role.Dir], role)
			r.addFilesBetween(before[role.Dir], role, kept)
			if old, known := formerDirs[role.Name]; known && old != role.Dir {
				r.Changes = append(r.Changes, movedChange(old, role.Dir))
			}
			p.Roles = append(p.Roles, r)
		}
		delete(before, role.Dir)
	}
	for _, role := range base.Roles {
		if before[role.Dir] != nil && manifest.Matches(globs, role.Name) {
			p.Removed = append(p.Removed, RemovedRole{Target: state.TargetOf(role), Locked: true})
		}
	}
	p.addExamples()
	return p
}

// planBetween plans the step from one version of a role to the next. was is nil for a new role.
func planBetween(base, next declared, ceiling []change.Change, was, role *policy.Role) *Role {
	r := &Role{Target: state.TargetOf(role), Action: Create}
	wanted := next.written(role)
	if was == nil {
		empty := settings.Empty()
		states := statesOf(empty, wanted, nil, nil)
		next, err := render(empty, safefile.Content{}, wanted, nil)
		changes := next.changesAround(states.Changes())
		r.explain(role, states, changes)
		r.Changes = slices.Concat(changes, ceiling)
		r.Files = []FileChange{{Path: policy.SettingsFile, New: next.content}}
		if err != nil {
			r.Fail(err)
		}
		return r
	}

	last := base.written(was)
	states := change.States{OnDisk: was.Policy, Wanted: role.Policy}
	r.Changes = slices.Concat(
		states.Changes(),
		hookChanges(last.Hook, wanted.Hook), roleChanges(base.Options, next.Options, was, role), ceiling,
	)
	r.explain(role, states, r.Changes)
	r.Action = None
	if len(r.Changes) == 0 {
		return r
	}
	from, _ := renderNew(last) // Even if it is too large, it is only shown.
	to, err := renderOver(from.content, wanted, last)
	r.Action = Update
	r.Files = []FileChange{{Path: policy.SettingsFile, Old: from.content, New: to.content}}
	if err != nil {
		r.Fail(err)
	}
	return r
}

// declared is a manifest with only the options that it sets itself, so that a comparison
// gives the same result on every machine.
type declared struct {
	*manifest.Manifest
	options manifest.Options
	sites   sites
}

func declaredIn(m *manifest.Manifest) declared {
	o := manifest.Options{
		Hook:     cmp.Or(m.Options.Hook, hookcmd.ProgramName),
		StateDir: cmp.Or(m.Options.StateDir, m.DefaultStateDir()),
	}
	return declared{m, o, newSites(m, o, nil)}
}

func (d declared) written(role *policy.Role) *state.Written {
	return &state.Written{Policy: role.Policy, Hook: HookOf(role, d.options), Site: d.sites.of(role, nil)}
}

// hookChanges counts another program as a gain, since it cannot be tried here.
func hookChanges(old, wanted hookcmd.Hook) []change.Change {
	changes := settings.HookChanges(old, wanted)
	if old.Guard && !wanted.Guard {
		changes = append(changes, settings.GuardOff)
	}
	if old.Program != wanted.Program {
		changes[0] = settings.NewProgram(wanted.Program, change.Widens)
	}
	return changes
}

// roleChanges compares what no settings file holds.
func roleChanges(before, options manifest.Options, was, role *policy.Role) []change.Change {
	var changes []change.Change
	note := func(key string, old, value any, widens bool) {
		if fmt.Sprint(old) == fmt.Sprint(value) {
			return
		}
		text := fmt.Sprintf("%s: %s (was %s)", key, show(value), show(old))
		c := change.Change{Op: change.Modify, Kind: change.Role, Value: text}
		if widens {
			c.Effect = change.Widens
		}
		changes = append(changes, c)
	}
	note("name", was.Name, role.Name, false)
	// A role that lists no hosts is on all of them.
	reachesMoreHosts := len(was.Hosts) > 0 && (len(role.Hosts) == 0 || gained(was.Hosts, role.Hosts))
	note("hosts", was.Hosts, role.Hosts, reachesMoreHosts)
	note("follow_symlinks", was.FollowSymlinks, role.FollowSymlinks, role.FollowSymlinks)
	note("accept", codesOf(was.Accept), codesOf(role.Accept), gained(codesOf(was.Accept), codesOf(role.Accept)))
	// These decide what verify and check look at, and so what they would miss.
	note("options.claude", before.Claude, options.Claude, true)
	note("options.managed_dir", before.ManagedDir, options.ManagedDir, true)
	for _, e := range was.Expect {
		same := func(other policy.Expectation) bool { return other.Call == e.Call && other.Allow == e.Allow }
		if !e.Allow && !slices.ContainsFunc(role.Expect, same) {
			text := "expect deny " + e.Call.String()
			changes = append(changes, change.Change{Op: change.Remove, Kind: change.Role, Value: text})
		}
	}
	return changes
}

func gained(old, list []string) bool {
	return slices.ContainsFunc(list, func(item string) bool { return !slices.Contains(old, item) })
}

func codesOf(acceptances []policy.Acceptance) []string {
	var codes []string
	for _, a := range acceptances {
		codes = append(codes, a.Code)
	}
	slices.Sort(codes)
	return codes
}

func show(value any) string {
	if list, ok := value.([]string); ok {
		value = strings.Join(list, ", ")
	}
	return cmp.Or(fmt.Sprint(value), "not set")
}
