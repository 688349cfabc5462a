package manifest

import (
	"go.yaml.in/yaml/v4"

	"fleet/internal/diag"
	"fleet/internal/hook/hookcmd"
	"fleet/internal/policy"
	"fleet/internal/rule"
)

// MaxResolved is the most rules and other entries that the roles of one file may have
// together, with their layers applied. A few lines can give every role a long profile.
const MaxResolved = 10_000_000

const fewerRulesHint = "use wildcards to cover more with fewer"

// resolver applies layers to the roles of one file.
type resolver struct {
	profiles
	defaults *layer
	require  Require
	// actions and topSecrets hold those of the top file, in order of name.
	actions    []policy.Action
	topSecrets []policy.Secret
	// inTeam means that the roles are those of an included file.
	inTeam bool
	// forbid ends every role's deny list. It holds the rules of that key, and then the deny of plan mode.
	forbid []ruleEntry
	// excepts holds each except that a role has met, and whether it dropped a rule.
	excepts map[ruleEntry]bool
	// ownEntries holds what each role of an included file has from that file.
	ownEntries map[*policy.Role]OwnEntries
}

// forbidden reads the key forbid.
func (r *reader) forbidden(n *yaml.Node) []ruleEntry {
	var denies []ruleEntry
	for _, deny := range r.rules(n, "forbid", policy.ForbidLayer) {
		switch {
		case deny.Value.CarvesOut():
			r.problems.Add(deny.Origin.Pos, "%s would carve an exception, and forbid has none", deny.Value).
				Hintf("move it, with the rule it carves from, to deny")
		case !hasValue(denies, deny.Value) && deny.Value != rule.PlanMode:
			denies = append(denies, deny)
		}
	}
	return append(denies, ruleEntry{Value: rule.PlanMode, Origin: builtIn})
}

// resolve gives role the defaults, the profiles that it uses, its own layer, and then the ceiling.
func (res *resolver) resolve(role *policy.Role, own *layer) {
	s := res.stack()
	s.push(res.defaults, nil)
	s.push(own, nil)
	if res.inTeam {
		res.ownEntries[role] = s.entriesOutside(res.require.file)
	}

	g := res.guard(s)
	merged := newMerged()
	for _, l := range s.layers {
		res.reportClosed(s, l, g.closedValues(merged, l))
		res.applyExcepts(merged, l.except)
		merged.add(l)
		if !res.withinLimits(role, merged) {
			return
		}
	}
	res.resolved += merged.size()
	res.require.enforce(res.reader, merged)

	merged.deny = append(merged.deny, merged.confine.readDenies()...)
	merged.endWith(res.forbid)
	merged.fill(role)

	res.checkConfinement(role)
	if len(hookcmd.EncodeDenies(role)) > hookcmd.MaxDenies {
		const message = "the denies of role %s that have a reason are over the limit of %d KiB together"
		res.problems.Add(role.Pos, message, role.Name, hookcmd.MaxDenies>>10).Hintf(shortenHint)
	}
	role.Message = res.render(merged.message, role, merged.vars)
	merged.fillFiles(role, res.filesOf(role, merged))
	res.giveActions(role, merged.vars)
	res.guardActionVars(role, s, g)
}

func (res *resolver) withinLimits(role *policy.Role, merged *layer) bool {
	switch {
	case len(merged.allow) > MaxRules || len(merged.deny) > MaxRules:
		res.problems.Add(role.Pos, "role %s is over the limit of %d rules in a list", role.Name, MaxRules).
			Hintf(fewerRulesHint)
	case len(merged.settings) > MaxSettings || len(merged.directories) > MaxSettings:
		res.problems.Add(role.Pos, "role %s is over the limit of %d settings or directories", role.Name, MaxSettings).
			Hintf("give it fewer")
	case len(merged.bundles) > MaxBundles || len(merged.servers) > MaxServers:
		const message = "role %s is over the limit of %d instructions, skills, agents and commands, or of %d servers"
		res.problems.Add(role.Pos, message, role.Name, MaxBundles, MaxServers).Hintf("give it fewer")
	case res.resolved > MaxResolved:
		res.reportTooManyRules()
	default:
		return true
	}
	return false
}

func (res *resolver) reportTooManyRules() {
	res.problems.Add(diag.Pos{File: res.Name}, "its roles are over the limit of %d rules together", MaxResolved).
		Hintf(fewerRulesHint)
}

func (res *resolver) applyExcepts(merged *layer, excepts []ruleEntry) {
	for _, except := range excepts {
		if hasValue(res.forbid, except.Value) {
			res.problems.Add(except.Origin.Pos, "%s is forbidden in every role, with no exceptions", except.Value).
				Hintf("if some role needs it, move it from forbid to the deny list of defaults")
		}
		dropsRule := hasValue(merged.allow, except.Value) || hasValue(merged.deny, except.Value)
		res.excepts[except] = res.excepts[except] || dropsRule
		merged.dropRules(except)
	}
}

func (res *resolver) warnOfUnusedExcepts() {
	for except, used := range res.excepts {
		if !used {
			res.warnings.Add(except.Origin.Pos, "except: no inherited rule is %s", except.Value).
				Hintf("except drops a rule of defaults or a profile by its exact text; mend it, or remove it")
		}
	}
}
