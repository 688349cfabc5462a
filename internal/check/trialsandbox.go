package check

import (
	"slices"

	"fleet/internal/policy"
)

// IfAnyCommandRan returns what loosens the sandbox of a confined role, which would then be all that holds a command.
func (t *Trial) IfAnyCommandRan(role *policy.Role) []Cause {
	rc := t.checker.forRole(role)
	checkOwnSandbox(rc)
	checkConfinement(rc)
	return slices.DeleteFunc(rc.causes, func(c Cause) bool { return c.Code != SandboxLoose })
}
