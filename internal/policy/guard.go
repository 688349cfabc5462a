package policy

import "slices"

// RefuseMessages keeps other agents of the same Unix user from messaging a role,
// which needs no rule. A role has it unless the manifest gives the key a value.
var RefuseMessages = Setting{Path: []string{"crossSessionInbound"}, Value: []byte(`"refuse"`)}

// AgentMode is the finding that a role accepts to be exempt from the guard on the mode.
const AgentMode = "agent-mode"

// GuardsMode reports whether the hook refuses the role's calls in a mode that needs no rule.
func (r *Role) GuardsMode() bool {
	return !slices.ContainsFunc(r.Accept, func(a Acceptance) bool { return a.Code == AgentMode })
}
