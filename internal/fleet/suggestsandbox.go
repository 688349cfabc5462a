package fleet

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"fleet/internal/check"
	"fleet/internal/diag"
	"fleet/internal/manifest/importer"
	"fleet/internal/policy"
	"fleet/internal/suggest"
)

// reportOn returns what to suggest for a role, which may rely on its sandbox if it is confined.
func (f *Fleet) reportOn(
	ctx context.Context, trial *check.Trial, role *policy.Role, suggester *suggest.Suggester,
) (*suggest.Report, error) {
	if role.Confine == nil {
		return suggester.Report(ctx)
	}
	return suggester.ConfinedReport(ctx, f.sandboxOf(trial, role))
}

// sandboxOf says how far a confined role may rely on its sandbox, and what it may open there.
func (f *Fleet) sandboxOf(trial *check.Trial, role *policy.Role) suggest.Sandbox {
	objection := func(item policy.ConfineItem) string {
		if why := f.Manifest.Require.WhyGuarded(role, item.Key); why != "" {
			return why
		}
		if item.Key == policy.ConfineDomains && slices.Contains(trial.IfAnyCommandRan(role, item), check.DataCanLeave) {
			return fmt.Sprintf("the role reads private data, and a host would let it out (%s)", check.DataCanLeave)
		}
		return ""
	}
	sandbox := suggest.Sandbox{Objection: objection}
	if codes := trial.IfAnyCommandRan(role); len(codes) > 0 {
		sandbox.Flaw = fmt.Sprintf("fleet check would report %s", codes[0])
	}
	return sandbox
}

// isNamed reports whether an opening is one of the hosts that the operator named, with its port or without.
func isNamed(opening suggest.Opening, domains []string) bool {
	host, _, _ := strings.Cut(opening.Value, ":")
	return opening.Key == policy.ConfineDomains && slices.ContainsFunc(domains, func(named string) bool {
		return strings.EqualFold(named, host) || strings.EqualFold(named, opening.Value)
	})
}

// requireDrafted fails if the operator named a host that no role is offered.
func requireDrafted(result *SuggestResult, domains []string) error {
	for _, named := range domains {
		isOffered := func(o suggest.Opening) bool { return o.Withheld == "" && isNamed(o, []string{named}) }
		offers := func(role SuggestedRole) bool { return slices.ContainsFunc(role.Confine, isOffered) }
		if !slices.ContainsFunc(result.Roles, offers) {
			return diag.Errorf("no role is offered the host %q, so nothing was written", named).
				Hintf("name a host that fleet suggest drafts, or list it under confine.domains by hand")
		}
	}
	return nil
}

// newOpenings returns the drafted entries under confine that a role still lacks. An agent, or code that it ran,
// chose each host, so only those are taken that the operator named.
func newOpenings(role *policy.Role, suggested SuggestedRole, domains []string) (additions []importer.Addition) {
	for _, opening := range suggested.Confine {
		wanted := opening.Key != policy.ConfineDomains || isNamed(opening, domains)
		if wanted && opening.Withheld == "" && !slices.Contains(role.Confine.Items, opening.ConfineItem) {
			why := suggested.why(opening.Calls)
			additions = append(additions, importer.Addition{Confine: opening.ConfineItem, Why: why})
		}
	}
	return additions
}
