package manifest

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"fleet/internal/diag"
	"fleet/internal/parallel"
	"fleet/internal/policy"
	"fleet/internal/rule"
)

var requireKeys = []string{"allow_within", "confine", "settings", "limits", "verified", "never_accept", "teams_may_set"}

// Require is the ceiling, which no layer can lift. It does not change once it has been read.
type Require struct {
	// Guarded means that the top file has require, so that included files may set only the safe keys.
	Guarded bool
	// Bounded means that allow_within is set. An empty list then allows nothing.
	Bounded     bool
	AllowWithin []rule.Rule
	Confine     bool
	Settings    []policy.Setting
	NeverAccept []policy.Acceptance
	// Limits holds the most that any role may have, which a role that sets none gets.
	Limits policy.Limits
	// TeamsMaySet holds the guarded keys that included files may set all the same.
	TeamsMaySet []string
	// Verified means that a role is started only on a build that its present policy has passed on.
	Verified bool

	// file is the name of the top file.
	file string
	// layer is laid over every role's own.
	layer *layer
	// bounds is AllowWithin with the origin of each rule.
	bounds []ruleEntry
	within *rule.Anywhere
	// answers remembers what was said of each allow, since roles share most of theirs.
	answers *parallel.Memo[rule.Rule, string]
}

// require reads the ceiling. profiles holds the names of the top file's profiles.
func (r *reader) require(n *yaml.Node, profiles []string) Require {
	fields := r.fields(n, "require", requireKeys)
	required := &layer{name: "require"}
	r.readSettings(required, fields["settings"])
	// confine: false requires nothing, and does not turn any role's sandbox off.
	if confinement := r.confine(fields["confine"], required.name); confinement.on.Value {
		required.confine = confinement
	}
	bounds := r.rules(fields["allow_within"], "allow_within", required.name)
	allowWithin := policy.Values(bounds)
	q := Require{
		Guarded:     n != nil,
		Bounded:     fields["allow_within"] != nil,
		AllowWithin: allowWithin,
		Confine:     required.confine.on.Value,
		Settings:    policy.Values(required.settings),
		Limits:      limitsOf(r.limits(fields["limits"], required.name)),
		file:        r.Name,
		layer:       required,
		bounds:      bounds,
		within:      rule.NewAnywhere(allowWithin, nil, nil),
		answers:     &parallel.Memo[rule.Rule, string]{},
	}
	q.Verified = isTrue(r.flag(fields["verified"], "verified"))
	for _, item := range r.list(fields["never_accept"], "never_accept") {
		code := r.word(item, "a finding's code")
		q.NeverAccept = append(q.NeverAccept, policy.Acceptance{Code: code, Pos: r.PosOf(item)})
	}
	for _, item := range r.list(fields["teams_may_set"], "teams_may_set") {
		q.TeamsMaySet = append(q.TeamsMaySet, r.openedKey(item, profiles))
	}
	return q
}

// UnconfinedShell returns the place of a rule of allow_within that admits any command, unless
// the ceiling also confines every role.
func (q Require) UnconfinedShell() (diag.Pos, bool) {
	if q.Confine {
		return diag.Pos{}, false
	}
	for _, bound := range q.bounds {
		if bound.Value.Canonical() == rule.ForTool("Bash") {
			return bound.Origin.Pos, true
		}
	}
	return diag.Pos{}, false
}

// openedKey reads an entry of teams_may_set.
func (r *reader) openedKey(n *yaml.Node, profiles []string) string {
	key := r.word(n, "a key")
	profile, isProfile := strings.CutPrefix(key, "use.")
	isNested := strings.HasPrefix(key, "settings.") || strings.HasPrefix(key, "vars.")
	switch {
	case isProfile && !slices.Contains(profiles, profile):
		r.problem(n, "teams_may_set has %s, but this file has no profile %q", key, profile).
			Hintf("%s", diag.Choices(profile, profiles))
	case !isProfile && !slices.Contains(guardedKeys(), key) && !isNested:
		r.problem(n, "teams_may_set has no key %q", key).
			Hintf("%s, or write settings.KEY, vars.NAME or use.PROFILE", diag.KeyChoices(key, guardedKeys()))
	}
	return key
}
