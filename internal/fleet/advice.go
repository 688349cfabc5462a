package fleet

import (
	"context"
	"fmt"

	"fleet/internal/check"
	"fleet/internal/claude"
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
	// Rule is the first of Rules. It is "" if none is offered, or if denies must come with it.
	Rule rule.Rule `json:"rule"`
	// Rules holds the allows that the call needs. A compound command may need several.
	Rules []rule.Rule `json:"rules,omitempty"`
	// Denies must be added with Rules. They refuse the options that run another program or publish.
	Denies []rule.Rule `json:"denies,omitempty"`
	// Note says why there is no rule.
	Note string `json:"note"`
}

// Adviser offers rules for refused calls.
type Adviser struct {
	trial *check.Trial
	fleet *Fleet
	// roles holds those of every host, since gathered logs come from any.
	roles map[string]*policy.Role
}

// NewAdviser reads the manifest. Without a sound one it cannot know what is denied,
// so it returns a warning, and an adviser that offers nothing.
func NewAdviser(c Config) (Adviser, diag.List) {
	f, err := Open(c, nil)
	if err != nil {
		return Adviser{}, diag.List{diag.Errorf("no rules are offered without a sound manifest: %w", diag.Split(err)[0])}
	}
	return newAdviser(f), nil
}

func newAdviser(f *Fleet) Adviser {
	return Adviser{check.NewTrial(f.Manifest, f.Options), f, f.rolesByName()}
}

// rolesByName returns the roles of every host.
func (f *Fleet) rolesByName() map[string]*policy.Role {
	roles := make(map[string]*policy.Role, len(f.Manifest.Roles))
	for _, role := range f.Manifest.Roles {
		roles[role.Name] = role
	}
	return roles
}

// suggester returns a suggester that offers the role no rule which is above the ceiling, or which check would report.
func (ad Adviser) suggester(role *policy.Role) *suggest.Suggester {
	return suggest.New(suggest.Role{Role: role, Place: placesOf(role), Objection: func(allow rule.Rule) string {
		if why := ad.fleet.Manifest.Require.Outside(allow); why != "" {
			return why
		}
		if findings := ad.trial.IfAllowed(role, allow); len(findings) > 0 {
			return fmt.Sprintf("fleet check would report %s as %s", allow, findings[0].Code)
		}
		return ""
	}})
}

// placesOf describes each folder that the role may have been started in.
func placesOf(role *policy.Role) func(project string) rule.Place {
	home := claude.PlaceOf(role).Home
	return func(project string) rule.Place { return claude.PlaceAt(project, home) }
}

// Advise returns advice on each of a role's refused calls, in their order.
func (ad Adviser) Advise(ctx context.Context, name string, tallies []*denylog.Tally) ([]Advice, error) {
	advice, role := make([]Advice, len(tallies)), ad.roles[name]
	if role == nil {
		for i := range advice {
			if ad.trial != nil {
				advice[i].Note = "the role is not in the manifest"
			}
		}
		return advice, nil
	}
	s, calls := ad.suggester(role), make([]suggest.RecordedCall, len(tallies))
	for i, t := range tallies {
		record := hook.Record{Tool: t.Tool, Input: t.Input, Truncated: t.Truncated, Reason: t.Reason, Cwd: t.Cwd}
		call, use := suggest.Logged(record, projectOf(role, record, nil), t.Count)
		calls[i] = call
		s.Add(call, use)
	}
	report, err := s.Report(ctx)
	for i, call := range calls {
		switch found := report.Advice(call); {
		case tallies[i].Reason == hook.DenyRule:
			advice[i].Note = "a deny rule refused it, and no allow rule outranks one"
		case len(found.Denies) > 0:
			advice[i] = Advice{Rules: found.Rules, Denies: found.Denies}
		case len(found.Rules) > 0:
			advice[i] = Advice{Rule: found.Rules[0], Rules: found.Rules}
		case found.Why != "":
			advice[i].Note = found.Why
		default:
			advice[i].Note = "the manifest allows it already; if it is refused again, ask fleet explain"
		}
	}
	return advice, err
}
