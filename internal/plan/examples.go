package plan

import (
	"fleet/internal/policy"
	"fleet/internal/policy/change"
	"fleet/internal/rule"
)

// maxExamples bounds the search for examples in one plan. Nobody reads more, and a first
// diff of a large fleet has a change for every allow of every role.
const maxExamples = 2000

// explain gives each new rule its reason, and keeps what [Plan.addExamples] needs.
func (r *Role) explain(role *policy.Role, states change.States, changes []change.Change) {
	if reasons := role.Reasons(); len(reasons) > 0 {
		for i, c := range changes {
			if c.Op == change.Add && (c.Kind == change.Allow || c.Kind == change.Deny) {
				changes[i].Why = reasons[rule.Parse(c.Value)]
			}
		}
	}
	if len(changes) > 0 {
		r.states = &states
	}
}

// Policies returns the rules that the role had, and those that it is to have. It returns
// false if there is no change, or if the plan was made without examples.
func (r *Role) Policies() (before, after policy.Policy, changed bool) {
	if r.states == nil {
		return before, after, false
	}
	return r.states.OnDisk, r.states.Wanted, true
}

func (p *Plan) addExamples() {
	left := maxExamples
	for _, r := range p.Roles {
		if r.states != nil && change.AnyWidens(r.Changes) {
			left -= r.states.AddExamples(r.Changes, left)
		}
	}
}

// movedChange widens, since a role reads its own folder with no rule, and its paths start there.
func movedChange(from, to string) change.Change {
	text := "dir: " + to + " (was " + from + ")"
	return change.Change{Op: change.Modify, Kind: change.Role, Value: text, Effect: change.Widens}
}
