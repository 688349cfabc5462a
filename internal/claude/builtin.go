package claude

import (
	"slices"

	"fleet/internal/policy"
)

// noMemoryVar decides about memory before any settings key does.
const noMemoryVar = "CLAUDE_CODE_DISABLE_AUTO_MEMORY"

// supplyBuiltIns passes the settings that fleet gives a role by itself, since the role's file
// may lack them. [Launch.DenyFlags] passes the denies.
func (l Launch) supplyBuiltIns(settings *launchSettings) {
	if slices.ContainsFunc(l.Policy.Settings, policy.RefuseMessages.Equal) {
		settings.Messages = policy.RefuseMessages.Value
	}
	if !l.Policy.HasMemory() {
		settings.Memory = policy.MemoryOff.Value
		settings.Env[noMemoryVar] = "1"
	}
	// The user's files may be elsewhere than the manifest knows.
	for _, deny := range l.Policy.MemoryDenies(l.User.ConfigDir) {
		if !slices.Contains(l.Policy.Deny, deny) {
			settings.Permissions.Deny = append(settings.Permissions.Deny, deny)
		}
	}
}
