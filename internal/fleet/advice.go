package fleet

import (
	"context"
	"slices"

	"fleet/internal/check"
	"fleet/internal/diag"
	"fleet/internal/hook"
	"fleet/internal/hook/denylog"
	"fleet/internal/policy"
	"fleet/internal/rule"
	"fleet/internal/suggest"
)

// Advice is what to do about a refused call that the role should be able to make.
// Programs rely on every field.
type Advice struct {
	// Rules holds the allows that the call needs. A compound command may need several.
	Rules []rule.Rule `json:"rules,omitempty"`
	// Denies must be added with Rules. They refuse the options that run another program or publish.
	Denies []rule.Rule `json:"denies,omitempty"`
	// Note says why there is no rule.
	Note string `json:"note"`
}

// Adviser offers rules for the calls of a log's summary. It asks the same suggester as [Suggest] does.
// The zero value offers nothing.
type Adviser struct {
	trial *check.Trial
	fleet *Fleet
	// roles holds the roles of every host, since gathered logs can come from any.
	roles map[string]*policy.Role
}

// NewAdviser reads the manifest. Without a sound one it cannot know what is denied,
// so it returns a warning, and an adviser that offers nothing.
func NewAdviser(c Config) (Adviser, diag.List) {
	f, err := Open(c, nil)
	if err != nil {
		warning := diag.Errorf("no rules are offered without a sound manifest: %w", diag.Split(err)[0])
		return Adviser{}, diag.List{warning}
	}
	return Adviser{trial: check.NewTrial(f.Manifest, f.Options), fleet: f, roles: f.rolesByName()}, nil
}

// rolesByName returns the roles of every host.
func (f *Fleet) rolesByName() map[string]*policy.Role {
	roles := make(map[string]*policy.Role, len(f.Manifest.Roles))
	for _, role := range f.Manifest.Roles {
		roles[role.Name] = role
	}
	return roles
}

// Advise returns advice on each of a role's refused calls, in their order.
func (a Adviser) Advise(ctx context.Context, name string, tallies []*denylog.Tally) ([]Advice, error) {
	advice := make([]Advice, len(tallies))
	if a.fleet == nil {
		return advice, nil
	}
	role := a.roles[name]
	if role == nil {
		return slices.Repeat([]Advice{{Note: "the role is not in the manifest"}}, len(tallies)), nil
	}
	suggester := a.fleet.suggester(a.trial, role)
	calls := make([]suggest.RecordedCall, len(tallies))
	for i, t := range tallies {
		record := hook.Record{Tool: t.Tool, Input: t.Input, Truncated: t.Truncated, Reason: t.Reason, Cwd: t.Cwd}
		call, use := suggest.Logged(record, projectOf(role, record, nil), t.Count)
		calls[i] = call
		suggester.Add(call, use)
	}
	report, err := a.fleet.reportOn(ctx, a.trial, role, suggester)
	if err != nil {
		return nil, err
	}
	for i, call := range calls {
		advice[i] = adviceOn(tallies[i], report.Advice(call))
	}
	return advice, nil
}

// adviceOn returns the rules that the suggester found for a refused call, or the reason why there are none.
func adviceOn(refused *denylog.Tally, found suggest.Advice) Advice {
	switch {
	case refused.Reason == hook.DenyRule:
		return Advice{Note: "a deny rule refused it, and no allow rule outranks one"}
	case len(found.Rules) > 0:
		return Advice{Rules: found.Rules, Denies: found.Denies}
	case found.Why != "":
		return Advice{Note: found.Why}
	}
	return Advice{Note: "the manifest allows it already; if it is refused again, ask fleet explain"}
}
