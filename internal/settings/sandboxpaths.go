package settings

import "fleet/internal/policy/change"

// NewSandboxPaths is the change in what a confined role's sandbox hides and guards that follows from
// the rest of the fleet and from the role's own files. A launch passes the present paths itself.
var NewSandboxPaths = change.Change{
	Op:    change.Modify,
	Kind:  change.Confine,
	Value: "the paths of the fleet and of the role's instructions, hooks and servers",
}
