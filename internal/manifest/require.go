package manifest

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"fleet/internal/confine"
	"fleet/internal/diag"
	"fleet/internal/parallel"
	"fleet/internal/policy"
	"fleet/internal/rule"
)

var requireKeys = []string{"allow_within", "confine", "settings", "never_accept", "teams_may_set"}

// Require is the ceiling, which no layer can lift.
type Require struct {
	// Guarded means that the top file has require, so that included files may set only the safe keys.
	Guarded bool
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
	within *rule.Anywhere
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

// Permits reports whether a policy that is no longer synced has all that forbid and require ask of a role.
func (m *Manifest) Permits(p policy.Policy) bool {
	denies := rule.NewAnywhere(nil, p.Deny, nil)
	for _, forbidden := range m.forbid {
		if forbidden.Origin.Layer != policy.ForbidLayer {
			continue
		}
		_, denied := denies.ProvablyCovers(rule.Deny, forbidden.Value)
		if !denied && !slices.Contains(p.Deny, forbidden.Value) {
			return false
		}
	}
	return m.Require.permits(p)
}

func (q Require) permits(p policy.Policy) bool {
	if slices.ContainsFunc(p.Allow, func(allow rule.Rule) bool { return q.Outside(allow) != "" }) {
		return false
	}
	for _, required := range q.Settings {
		if !slices.ContainsFunc(p.Settings, required.Equal) {
			return false
		}
	}
	if !q.Confine || len(p.Allow) == 0 {
		return true
	}
	return p.Confine != nil && !slices.ContainsFunc(q.layer.confine.items, func(item policy.Entry[policy.ConfineItem]) bool {
		return !item.Value.Key.Opens() && !slices.Contains(p.Confine.Items, item.Value)
	})
}

// clampToCeiling gives a role that was synced under an earlier ceiling the allows, settings and hooks of this one.
func (q Require) clampToCeiling(role *policy.Role) {
	role.Allow = slices.DeleteFunc(role.Allow, func(allow rule.Rule) bool { return q.Outside(allow) != "" })
	role.Accept = slices.DeleteFunc(role.Accept, q.neverAccepts)
	q.addHandlers(role)
	var merged layer
	for _, s := range slices.Concat(role.Settings, q.Settings) {
		_, shared := confine.Owns(s)
		isSet := slices.ContainsFunc(merged.settings, func(old policy.Entry[policy.Setting]) bool {
			return old.Value.Equal(s)
		})
		if (!shared || role.Confine == nil) && !isSet {
			merged.addSetting(policy.Entry[policy.Setting]{Value: s})
		}
	}
	role.Settings = policy.Values(merged.settings)
}

// addHandlers puts the hooks of require.settings in the place of the role's own for the same events.
func (q Require) addHandlers(role *policy.Role) {
	for _, e := range q.layer.handlers {
		required := policy.Values(e.handlers)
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
	// opened holds the entries of teams_may_set as they are written.
	opened []*yaml.Node
	// guard watches the role that is being resolved. It is nil if that role may set every key.
	guard *guard
	// ownEntries holds what each role of an included file has from that file.
	ownEntries map[*policy.Role]OwnEntries
}

func (r *reader) ceiling(n *yaml.Node) *ceiling {
	f := r.fields(n, "require", requireKeys)
	c := &ceiling{file: r.Name, ownEntries: map[*policy.Role]OwnEntries{}}
	c.layer = &layer{confine: r.confine(f["confine"], "require")}
	c.layer.settings, c.layer.handlers = r.settings(f["settings"], "require")
	c.AllowWithin = policy.Values(r.rules(f["allow_within"], "allow_within", "require"))
	c.Settings = policy.Values(c.layer.settings)
	c.Guarded = n != nil
	c.Bounded = f["allow_within"] != nil
	c.Confine = c.layer.confine.on.Value
	c.within = rule.NewAnywhere(c.AllowWithin, nil, nil)
	c.answers = &parallel.Memo[rule.Rule, string]{}
	if !c.Confine {
		c.layer.confine = confineLayer{} // To require nothing is not to turn it off.
	}
	for _, item := range r.list(f["never_accept"], "never_accept") {
		c.NeverAccept = append(c.NeverAccept, policy.Acceptance{Code: r.word(item, "a finding's code"), Pos: r.PosOf(item)})
	}
	c.opened = r.list(f["teams_may_set"], "teams_may_set")
	return c
}

// readOpenedKeys reads teams_may_set, which can name the top file's profiles.
func (res *resolver) readOpenedKeys() {
	for _, item := range res.ceiling.opened {
		res.ceiling.TeamsMaySet = append(res.ceiling.TeamsMaySet, res.openedKey(item, res.names))
	}
}

// openedKey reads an entry of teams_may_set.
func (r *reader) openedKey(n *yaml.Node, profiles []string) string {
	key := r.word(n, "a key")
	profile, isProfile := strings.CutPrefix(key, "use.")
	switch {
	case isProfile && !slices.Contains(profiles, profile):
		r.problem(n, "teams_may_set has %s, but this file has no profile %q", key, profile).
			Hintf("%s", diag.Choices(profile, profiles))
	case !isProfile && !slices.Contains(guardedKeys(), key) && !strings.HasPrefix(key, "settings."):
		r.problem(n, "teams_may_set has no key %q", key).
			Hintf("%s, or write settings.KEY or use.PROFILE", diag.Choices(key, guardedKeys()))
	}
	return key
}

// enforce reports what a role's merged layers have above the ceiling, and gives them what it requires.
func (res *resolver) enforce(merged *layer) {
	c := res.ceiling
	for _, allow := range merged.allow {
		if why := c.Outside(allow.Value); why != "" {
			res.problems.Add(allow.Origin.Pos, "%s", why).Hintf("narrow the rule, or ask for the ceiling in %s to be raised", c.file)
		}
	}
	for _, a := range merged.accept {
		if c.neverAccepts(a) {
			res.problems.Add(a.Pos, "no role may accept %s, by require.never_accept", a.Code).Hintf("remove this line, and mend what fleet check then reports")
		}
	}
	if on := merged.confine.on; c.Confine && on.Origin != nil && !on.Value {
		res.warnings.Add(on.Origin.Pos, "confine: false does nothing, since require.confine confines every role").Hintf("remove it")
	}
	merged.add(c.layer)
}
