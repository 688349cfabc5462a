package manifest

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"fleet/internal/change"
	"fleet/internal/diag"
	"fleet/internal/parallel"
	"fleet/internal/policy"
	"fleet/internal/rule"
)

var requireKeys = []string{"allow_within", "confine", "settings", "never_accept", "teams_may_set"}

// guardedKeys are what could take an included file past allow_within. Each settings key
// that is not known to be harmless is one too, as settings.KEY.
var guardedKeys = []string{
	"dir", "user", "config_dir", "directories", "follow_symlinks", "except", "carve_outs", "accept",
	"confine", "confine.write", "confine.read", "confine.domains", "settings",
}

// Require is the ceiling, which no layer can lift.
type Require struct {
	// Bounded means that allow_within is set. An empty list then allows nothing.
	Bounded     bool
	AllowWithin []rule.Rule
	Confine     bool
	Settings    []policy.Setting
	NeverAccept []policy.Acceptance
	// TeamsMaySet holds the guarded keys that included files may set all the same.
	TeamsMaySet []string

	// layer goes over every role's own.
	layer  *layer
	within *rule.Set
	// answers remembers what was said of each allow, since roles share most of theirs.
	answers *parallel.Memo[rule.Rule, string]
}

// Outside says why an allow is not within the ceiling, or returns "".
func (q Require) Outside(allow rule.Rule) string {
	if !q.Bounded || allow.CarvesOut() {
		return ""
	}
	return q.answers.Get(allow, func(allow rule.Rule) string {
		switch answer, _, call := q.within.Covers(rule.Allow, allow); {
		case answer == rule.Yes:
			return ""
		case answer == rule.Unknown:
			return fmt.Sprintf("fleet cannot prove that allow %s stays within require.allow_within", allow)
		case call.String() == allow.String():
			return fmt.Sprintf("allow %s goes past require.allow_within", allow)
		default:
			return fmt.Sprintf("allow %s goes past require.allow_within, as with %s", allow, call)
		}
	})
}

// Permits reports whether a policy's allows are within the ceiling, and it is confined if it must be.
func (q Require) Permits(p policy.Policy) bool {
	outside := func(allow rule.Rule) bool { return q.Outside(allow) != "" }
	return !slices.ContainsFunc(p.Allow, outside) && (!q.Confine || p.Confine != nil || len(p.Allow) == 0)
}

// lower brings a role that was synced under an earlier ceiling under this one.
func (q Require) lower(role *policy.Role) {
	role.Allow = slices.DeleteFunc(slices.Clone(role.Allow), func(allow rule.Rule) bool { return q.Outside(allow) != "" })
	role.Accept = slices.DeleteFunc(role.Accept, q.neverAccepts)
	if q.Confine {
		q.confine(role)
	}
	q.addHandlers(role)
	var merged layer
	for _, s := range slices.Concat(role.Settings, q.Settings) {
		_, shared := policy.SetByConfine(s)
		if (!shared || role.Confine == nil) && !slices.ContainsFunc(merged.settings, func(old sourced[policy.Setting]) bool { return old.value.Equal(s) }) {
			merged.addSetting(sourced[policy.Setting]{value: s})
		}
	}
	role.Settings, _ = unzip(merged.settings)
}

// confine confines a role, and gives it the entries of require.confine that it lacks.
func (q Require) confine(role *policy.Role) {
	var items []policy.ConfineItem
	if role.Confine != nil {
		items = slices.Clone(role.Confine.Items)
	}
	for _, item := range q.layer.confine.items {
		if !slices.Contains(items, item.value) && (!role.Retired || !item.value.Key.Opens()) {
			items = append(items, item.value)
		}
	}
	role.Confine = &policy.Confinement{Items: items}
	for _, deny := range q.layer.confine.readDenies() {
		if !slices.Contains(role.Deny, deny.value) {
			role.Deny = append(slices.Clip(role.Deny), deny.value)
		}
	}
}

// addHandlers puts the hooks of require.settings in the place of the role's own for the same events.
func (q Require) addHandlers(role *policy.Role) {
	for _, e := range q.layer.handlers {
		required, _ := unzip(e.handlers)
		others := slices.DeleteFunc(slices.Clone(role.Handlers), func(h policy.Handler) bool { return h.Event == e.event })
		role.Handlers = slices.Concat(others, required)
	}
}

func (q Require) neverAccepts(a policy.Acceptance) bool {
	return slices.ContainsFunc(q.NeverAccept, func(never policy.Acceptance) bool { return never.Code == a.Code })
}

// ceiling applies require to roles.
type ceiling struct {
	Require
	// file is the name of the top file.
	file string
}

func (r *reader) ceiling(n *yaml.Node) *ceiling {
	f := r.fields(n, "require", requireKeys)
	c := &ceiling{file: r.Name}
	c.layer = &layer{confine: r.confine(f["confine"], "require")}
	c.layer.settings, c.layer.handlers = r.settings(f["settings"], "require")
	c.AllowWithin, _ = unzip(r.rules(f["allow_within"], "allow_within", "require"))
	c.Settings, _ = unzip(c.layer.settings)
	c.Bounded, c.Confine = f["allow_within"] != nil, c.layer.confine.on.value
	c.within, c.answers = rule.NewSet(c.AllowWithin, nil, nil, rule.Place{}), &parallel.Memo[rule.Rule, string]{}
	if !c.Confine {
		c.layer.confine = confineLayer{} // To require nothing is not to turn it off.
	}
	for _, item := range r.list(f["never_accept"], "never_accept") {
		c.NeverAccept = append(c.NeverAccept, policy.Acceptance{Code: r.word(item, "a finding's code"), Pos: r.PosOf(item)})
	}
	for _, item := range r.list(f["teams_may_set"], "teams_may_set") {
		key := r.word(item, "a key")
		if !slices.Contains(guardedKeys, key) && !strings.HasPrefix(key, "settings.") {
			r.problem(item, "teams_may_set has no key %q", key).Hintf("%s, or write settings.KEY", diag.Choices(key, guardedKeys))
		}
		c.TeamsMaySet = append(c.TeamsMaySet, key)
	}
	return c
}

// enforce reports what a role's merged layers have above the ceiling, and gives them what it requires.
func (res *resolver) enforce(merged *layer) {
	c := res.ceiling
	for _, allow := range merged.allow {
		if why := c.Outside(allow.value); why != "" {
			res.problems.Add(allow.origin.Pos, "%s", why).Hintf("narrow the rule, or ask for the ceiling in %s to be raised", c.file)
		}
	}
	for _, a := range merged.accept {
		if c.neverAccepts(a) {
			res.problems.Add(a.Pos, "no role may accept %s, by require.never_accept", a.Code).Hintf("remove this line, and mend what fleet check then reports")
		}
	}
	if on := merged.confine.on; c.Confine && on.origin != nil && !on.value {
		res.warnings.Add(on.origin.Pos, "confine: false does nothing, since require.confine confines every role").Hintf("remove it")
	}
	merged.add(c.layer)
}

// guard reports a key of an included file, unless the top file has opened it.
func (res *resolver) guard(pos diag.Pos, key, why string) {
	opens := func(opened string) bool {
		return key == opened || strings.HasPrefix(key, opened+".") && strings.HasPrefix(opened, "settings")
	}
	if res.inTeam && res.ceiling.Bounded && !slices.ContainsFunc(res.ceiling.TeamsMaySet, opens) {
		res.problems.Add(pos, "under require.allow_within an included file cannot set %s, since %s", key, why).
			Hintf("remove it, or ask for %s under require.teams_may_set in %s, which opens it to every team", key, res.ceiling.file)
	}
}

// guardLayer reports what one layer of an included file could do to get past the ceiling.
// below holds the layers under it, merged.
func (res *resolver) guardLayer(below, l *layer) {
	if !res.inTeam || !res.ceiling.Bounded || l.pos.File != res.Name {
		return
	}
	for key, why := range map[string]string{
		"dir":         "a sync could then write to any folder, and the role could read it",
		"user":        "a sync that runs as root would act for that user",
		"config_dir":  "the settings there would widen the role",
		"directories": "the role could read those folders with no rule",
	} {
		if n := l.keys[key]; !isNull(n) && (n.Kind != yaml.SequenceNode || len(n.Content) > 0) {
			res.guard(res.PosOf(n), key, why)
		}
	}
	if l.followSymlinks != nil && *l.followSymlinks {
		res.guard(res.PosOf(l.keys["follow_symlinks"]), "follow_symlinks", "a sync could then be led to write any file")
	}
	for _, a := range l.accept {
		if a.Code == policy.AgentMode {
			res.guard(a.Pos, "accept", "to accept "+a.Code+" turns the guard on the mode off")
		}
	}
	res.guardDenies(below, l)
	res.guardConfine(below, l)
	res.guardSettings(below, l)
}

func (res *resolver) guardDenies(below, l *layer) {
	fromTop := slices.DeleteFunc(slices.Clone(below.deny), func(r sourced[rule.Rule]) bool { return r.origin.Pos.File == res.Name })
	for _, except := range l.except {
		if holds(fromTop, except.value) || except.value.CarvesOut() && holds(below.allow, except.value) {
			res.guard(except.origin.Pos, "except", "it drops a limit that "+res.ceiling.file+" gives")
		}
	}
	for _, deny := range l.deny {
		if deny.value.CarvesOut() {
			res.guard(deny.origin.Pos, "carve_outs", `a "!" rule takes paths back out of inherited denies`)
		}
	}
}

func (res *resolver) guardConfine(below, l *layer) {
	if on := l.confine.on; on.origin != nil && !on.value && (below.confine.on.value || res.ceiling.Confine) {
		res.guard(on.origin.Pos, "confine", "false would take the sandbox away")
	}
	for _, item := range l.confine.items {
		if item.value.Key.Opens() {
			res.guard(item.origin.Pos, "confine."+string(item.value.Key), "it opens the sandbox")
		}
	}
}

func (res *resolver) guardSettings(below, l *layer) {
	if len(l.handlers) > 0 {
		res.guard(res.PosOf(l.keys["settings"]), "settings.hooks", "a hook runs any program, and can allow any call")
	}
	for _, s := range l.settings {
		after := layer{settings: slices.Clone(below.settings)}
		after.addSetting(s)
		var states change.States
		states.OnDisk.Settings, _ = unzip(below.settings)
		states.Wanted.Settings, _ = unzip(after.settings)
		if change.AnyWidens(states.Changes()) {
			res.guard(s.origin.Pos, "settings."+s.value.Key(), "it could run a program or widen the role")
		}
	}
}
