package claude

import (
	"slices"

	"fleet/internal/policy"
	"fleet/internal/rule"
)

// noMemoryVar decides about memory before any settings key does.
const noMemoryVar = "CLAUDE_CODE_DISABLE_AUTO_MEMORY"

// supplyBuiltIns passes the denies and settings that fleet gives a role by itself,
// since a file that an earlier release wrote may lack them.
func (l Launch) supplyBuiltIns(settings *launchSettings) {
	if slices.ContainsFunc(l.Policy.Settings, policy.RefuseMessages.Equal) {
		settings.Messages = policy.RefuseMessages.Value
	}
	if !l.Policy.HasMemory() {
		settings.Memory = policy.MemoryOff.Value
		settings.Env[noMemoryVar] = "1"
	}
	// The user's files may be elsewhere than the manifest knows.
	denies := l.Policy.MemoryDenies(l.User.ConfigDir)
	for i, origin := range l.Role.Origins.Deny {
		if origin.IsBuiltIn() {
			denies = append(denies, l.Role.Deny[i])
		}
	}
	for _, deny := range denies {
		if !rule.Repeats(settings.Permissions.Deny, deny) {
			settings.Permissions.Deny = append(settings.Permissions.Deny, deny)
		}
	}
}
