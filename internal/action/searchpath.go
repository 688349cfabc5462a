package action

import (
	"strings"

	"fleet/internal/policy"
)

// ClosedSearchPath returns the run's PATH without the folders that are relative or that the role can write.
func (h Host) ClosedSearchPath() string {
	return strings.Join(h.closedFolders(h.searchPath(policy.CommandAction{})), ":")
}
