package action

import (
	"strings"

	"fleet/internal/policy"
)

// BareEnvironment returns the run's [BareEnvironment], with a PATH that holds no folder which the role can write.
func (h Host) BareEnvironment() []string {
	env := variablesOf(BareEnvironment(h.Environ))
	env["PATH"] = strings.Join(h.closedFolders(h.searchPath(policy.CommandAction{})), ":")
	return env.list()
}
