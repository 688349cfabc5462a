package cli

import (
	"fmt"

	"fleet/internal/check"
	"fleet/internal/denylog"
	"fleet/internal/diag"
	"fleet/internal/policy"
)

// adviser offers rules. With no manifest it offers none, as it cannot know what is denied.
type adviser struct {
	trial *check.Trial
	// roles holds those of every host, since gathered logs come from any.
	roles map[string]*policy.Role
}

func (a *app) adviser() adviser {
	f, err := a.loadQuietly(nil)
	if err != nil {
		first := diag.Split(err)[0]
		a.warn(diag.Errorf("no rules are offered without a sound manifest: %w", first))
		return adviser{}
	}
	roles := make(map[string]*policy.Role, len(f.manifest.Roles))
	for _, role := range f.manifest.Roles {
		roles[role.Name] = role
	}
	return adviser{check.NewTrial(f.manifest, f.options), roles}
}

// summarize advises on the top calls of s, or on all if top is 0.
func (ad adviser) summarize(s *denylog.Summary, top int) summaryJSON {
	out := summaryJSON{Role: s.Role, Count: s.Count, Last: s.Last, Calls: []callJSON{}, Folded: s.Count}
	for i, t := range s.Calls {
		if top > 0 && i == top {
			break
		}
		out.Calls, out.Folded = append(out.Calls, callJSON{t, ad.advise(s.Role, t)}), out.Folded-t.Count
	}
	return out
}

func (ad adviser) advise(name string, t *denylog.Tally) denylog.Advice {
	role := ad.roles[name]
	switch {
	case ad.trial == nil:
		return denylog.Advice{}
	case role == nil:
		return denylog.Advice{Note: "the role is not in the manifest"}
	}
	advice := denylog.Suggest(role, t)
	if advice.Rule.IsZero() {
		return advice
	}
	if findings := ad.trial.IfAllowed(role, advice.Rule); len(findings) > 0 {
		return denylog.Advice{Note: fmt.Sprintf("fleet check would report it as %s", findings[0].Code)}
	}
	return advice
}
