package check

import (
	"slices"

	"fleet/internal/diag"
	"fleet/internal/manifest"
	"fleet/internal/policy"
	"fleet/internal/rule"
)

// Trial judges rules that no role has yet. It looks at the fleet once, which for
// each rule anew would take time in the square of the number of roles.
type Trial struct {
	checker *checker
	last    *roleChecker
}

// NewTrial returns a trial of rules for the roles of m.
func NewTrial(m *manifest.Manifest, options manifest.Options) *Trial {
	return &Trial{checker: newChecker(m, options)}
}

// IfAllowed returns what would be wrong if rule were added to role's allow list.
func (t *Trial) IfAllowed(role *policy.Role, r rule.Rule) []Cause {
	if t.last == nil || t.last.role != role {
		t.last = t.checker.forRole(role)
	}
	t.last.causes = nil
	checkAllow(t.last, r, diag.Pos{})
	if role.Confine != nil {
		checkConfinedAllow(t.last, r, diag.Pos{})
	}
	return t.last.causes
}

// IfAnyCommandRan returns the codes of what a confined role's commands could get at, if it might run any
// and had some more entries under confine. It leaves out the codes that the role accepts.
func (t *Trial) IfAnyCommandRan(role *policy.Role, added ...policy.ConfineItem) []Code {
	widened := *role
	widened.Allow = append(slices.Clip(role.Allow), rule.Parse("Bash"))
	widened.Confine = &policy.Confinement{Items: slices.Concat(role.Confine.Items, added)}
	rc := t.checker.forRole(&widened)
	checkOwnSandbox(rc)
	checkConfinement(rc)
	checkReach(rc)
	var found []Code
	for _, code := range []Code{SandboxLoose, SecretInReach, DataCanLeave} {
		stands := func(c Cause) bool { return c.Code == code && c.judgedBy(role).Reason == "" }
		if slices.ContainsFunc(rc.causes, stands) {
			found = append(found, code)
		}
	}
	return found
}

// WouldBeUnconfined reports whether role would get the finding [Unconfined] with these allows added.
func (t *Trial) WouldBeUnconfined(role *policy.Role, added []rule.Rule) bool {
	_, _, found := t.checker.forRole(role).findUnconfined(slices.Concat(role.Allow, added))
	return found
}
