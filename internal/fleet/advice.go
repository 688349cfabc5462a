package fleet

import (
	"fmt"

	"fleet/internal/check"
	"fleet/internal/denylog"
	"fleet/internal/diag"
	"fleet/internal/policy"
)

// Adviser offers rules for refused calls.
type Adviser struct {
	trial *check.Trial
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
	roles := make(map[string]*policy.Role, len(f.Manifest.Roles))
	for _, role := range f.Manifest.Roles {
		roles[role.Name] = role
	}
	return Adviser{check.NewTrial(f.Manifest, f.Options), roles}, nil
}

// Advise offers the rule that would let the named role make the call, or says why there is none.
func (ad Adviser) Advise(name string, t *denylog.Tally) denylog.Advice {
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
