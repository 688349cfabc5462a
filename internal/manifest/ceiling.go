package manifest

import (
	"fmt"
	"slices"

	"fleet/internal/policy"
	"fleet/internal/rule"
)

// Outside says why an allow is not within the ceiling, or returns "".
func (q Require) Outside(allow rule.Rule) string {
	if !q.Bounded || allow.CarvesOut() {
		return ""
	}
	return q.answers.Get(allow, q.explainOutside)
}

func (q Require) explainOutside(allow rule.Rule) string {
	if q.within.PlainlyCovers(rule.Allow, allow) {
		return ""
	}
	answer, _, call := q.within.Covers(rule.Allow, allow)
	switch {
	case answer == rule.Yes:
		return ""
	case answer == rule.Unknown:
		return fmt.Sprintf("fleet cannot prove that allow %s stays within require.allow_within", allow)
	case call.String() == allow.String():
		return fmt.Sprintf("allow %s goes past require.allow_within", allow)
	default:
		return fmt.Sprintf("allow %s goes past require.allow_within, as with %s", allow, call)
	}
}

func (q Require) isOutside(allow rule.Rule) bool { return q.Outside(allow) != "" }

func (q Require) neverAccepts(a policy.Acceptance) bool {
	return slices.ContainsFunc(q.NeverAccept, func(never policy.Acceptance) bool { return never.Code == a.Code })
}

// enforce reports to r what a role's merged layers have above the ceiling, and then clamps them.
func (q Require) enforce(r *reader, merged *layer) {
	for _, allow := range merged.allow {
		if why := q.Outside(allow.Value); why != "" {
			r.problems.Add(allow.Origin.Pos, "%s", why).
				Hintf("narrow the rule, or ask for the ceiling in %s to be raised", q.file)
		}
	}
	for _, a := range merged.accept {
		if q.neverAccepts(a) {
			r.problems.Add(a.Pos, "no role may accept %s, by require.never_accept", a.Code).
				Hintf("remove this line, and mend what fleet check then reports")
		}
	}
	if q.Confine && merged.confine.turnsOff() {
		const message = "confine: false does nothing, since require.confine confines every role"
		r.warnings.Add(merged.confine.on.Origin.Pos, message).Hintf("remove it")
	}
	q.reportHighLimits(r, merged)
	q.clamp(merged)
}

// clamp takes from a role's merged layers what is above the ceiling, and gives them what it requires.
// Every role passes through it, whether it comes from the manifest or from the last sync.
func (q Require) clamp(merged *layer) {
	merged.allow = slices.DeleteFunc(merged.allow, func(allow ruleEntry) bool { return q.isOutside(allow.Value) })
	merged.accept = slices.DeleteFunc(merged.accept, q.neverAccepts)
	limits := limitsOf(merged.limits).Within(q.Limits)
	merged.limits = policy.EntriesOf(limits.All(), &policy.Origin{Layer: q.layer.name})
	merged.add(q.layer)
	merged.requireVerified = q.Verified
}

// Permits reports whether a policy that is no longer synced has all that forbid and require ask of a role.
func (m *Manifest) Permits(p policy.Policy) bool {
	denies := rule.NewAnywhere(nil, p.Deny, nil)
	for _, forbidden := range m.top.forbid {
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
	if slices.ContainsFunc(p.Allow, q.isOutside) {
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
	if p.Confine == nil {
		return false
	}
	for _, item := range q.layer.confine.items {
		if !opensSandbox(item) && !slices.Contains(p.Confine.Items, item.Value) {
			return false
		}
	}
	return true
}
