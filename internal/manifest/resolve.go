package manifest

import (
	"slices"

	"go.yaml.in/yaml/v4"

	"fleet/internal/diag"
	"fleet/internal/hook/hookcmd"
	"fleet/internal/policy"
	"fleet/internal/rule"
)

// resolver applies layers to roles.
type resolver struct {
	profiles
	defaults *layer
	ceiling  *ceiling
	// inTeam means that the roles are those of an included file.
	inTeam bool
	// last ends every role's deny list: forbid, then what fleet always denies.
	last []policy.Entry[rule.Rule]
	// excepts holds each except that a role has met, and whether it dropped a rule.
	excepts map[policy.Entry[rule.Rule]]bool
}

func (r *reader) resolver(top map[string]*yaml.Node) *resolver {
	res := &resolver{
		profiles: r.readProfiles(top["profiles"], profiles{}),
		ceiling:  r.ceiling(top["require"]),
		defaults: r.layer(diag.Pos{File: r.Name}, r.fields(top["defaults"], "defaults", layerKeys), "defaults"),
		excepts:  map[policy.Entry[rule.Rule]]bool{},
	}
	res.stack().push(res.defaults, nil) // To report its mistakes even with no role.
	for _, written := range r.rules(top["forbid"], "forbid", policy.ForbidLayer) {
		if written.Value.CarvesOut() {
			r.problems.Add(written.Origin.Pos, "%s would carve an exception, and forbid has none", written.Value).Hintf("move it, with the rule it carves from, to deny")
		} else if !holds(res.last, written.Value) && written.Value != rule.PlanMode {
			res.last = append(res.last, written)
		}
	}
	res.last = append(res.last, policy.Entry[rule.Rule]{rule.PlanMode, builtIn})
	return res
}

func (res *resolver) resolve(role *policy.Role, own *layer) {
	s := res.stack()
	s.push(res.defaults, nil)
	s.push(own, nil)

	var merged layer
	merged.vars = map[string]string{}
	for _, l := range s.layers {
		res.guardLayer(&merged, l)
		res.applyExcepts(&merged, l.except)
		merged.add(l)
		if !res.withinLimits(role, &merged) {
			return
		}
	}
	res.resolved += merged.size()
	res.enforce(&merged)
	merged.deny = append(merged.deny, merged.confine.readDenies()...)
	merged.deny = append(slices.DeleteFunc(merged.deny, func(r policy.Entry[rule.Rule]) bool { return holds(res.last, r.Value) }), res.last...)
	merged.fill(role)
	res.checkConfinement(role)
	if len(hookcmd.EncodeDenies(role)) > hookcmd.MaxDenies {
		res.problems.Add(role.Pos, "the denies of role %s that have a reason are over the limit of %d KiB together", role.Name, hookcmd.MaxDenies>>10).Hintf(shortenHint)
	}
	role.Message = res.render(merged.message, role, merged.vars)
}

// MaxResolved is the most rules and other entries that the roles of one file may have
// together, with their layers applied. A few lines can give every role a long profile.
const MaxResolved = 10_000_000

func (res *resolver) withinLimits(role *policy.Role, merged *layer) bool {
	switch {
	case len(merged.allow) > MaxRules || len(merged.deny) > MaxRules:
		res.problems.Add(role.Pos, "role %s is over the limit of %d rules in a list", role.Name, MaxRules).Hintf("use wildcards to cover more with fewer")
	case len(merged.settings) > MaxSettings || len(merged.directories) > MaxSettings:
		res.problems.Add(role.Pos, "role %s is over the limit of %d settings or directories", role.Name, MaxSettings).Hintf("give it fewer")
	case res.resolved > MaxResolved:
		res.problems.Add(diag.Pos{File: res.Name}, "its roles are over the limit of %d rules together", MaxResolved).Hintf("use wildcards to cover more with fewer")
	default:
		return true
	}
	return false
}

func (res *resolver) applyExcepts(merged *layer, excepts []policy.Entry[rule.Rule]) {
	for _, except := range excepts {
		if holds(res.last, except.Value) {
			res.problems.Add(except.Origin.Pos, "%s is forbidden in every role, with no exceptions", except.Value).
				Hintf("if some role needs it, move it from forbid to the deny list of defaults")
		}
		res.excepts[except] = res.excepts[except] || holds(merged.allow, except.Value) || holds(merged.deny, except.Value)
		dropped := func(r policy.Entry[rule.Rule]) bool { return r.Value == except.Value }
		merged.allow, merged.deny = slices.DeleteFunc(merged.allow, dropped), slices.DeleteFunc(merged.deny, dropped)
	}
}

func (res *resolver) warnOfIdleExcepts() {
	for except, used := range res.excepts {
		if !used {
			res.warnings.Add(except.Origin.Pos, "except: no inherited rule is %s", except.Value).
				Hintf("except drops a rule of defaults or a profile by its exact text; mend it, or remove it")
		}
	}
}

func holds(list []policy.Entry[rule.Rule], written rule.Rule) bool {
	return slices.ContainsFunc(list, func(r policy.Entry[rule.Rule]) bool { return r.Value == written })
}
