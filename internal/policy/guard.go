package policy

import "slices"

// AgentMode is the finding that a role accepts to be exempt from the guard on the mode.
const AgentMode = "agent-mode"

// GuardsMode reports whether the hook refuses the role's calls in a mode that needs no rule.
func (r *Role) GuardsMode() bool { return !r.Accepts(AgentMode) }

// The findings that a role accepts to pass fleet verify with a grant that its manifest lacks.
const (
	OutsideAllow     = "outside-allow"
	OutsideDirectory = "outside-directory"
	OutOfSync        = "out-of-sync"
)

// Accepts reports whether the operator has decided to live with a finding in this role.
func (r *Role) Accepts(code string) bool {
	return slices.ContainsFunc(r.Accept, func(a Acceptance) bool { return a.Code == code })
}
