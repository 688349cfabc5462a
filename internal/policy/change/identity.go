package change

import (
	"cmp"
	"fmt"

	"fleet/internal/policy"
)

// IdentityChanges compares as whom a role runs. Every change widens, since another user or config_dir brings
// other files, credentials and settings.
func IdentityChanges(before, after policy.Identity) []Change {
	if before == after || before.Unknown || after.Unknown {
		return nil
	}
	var changes []Change
	note := func(key, old, value string) {
		if old != value {
			text := fmt.Sprintf("%s: %s (was %s)", key, cmp.Or(value, "not set"), cmp.Or(old, "not set"))
			changes = append(changes, Change{Op: Modify, Kind: Role, Value: text, Effect: Widens})
		}
	}
	note("user", before.User, after.User)
	note("config_dir", before.ConfigDir, after.ConfigDir)
	return changes
}

func holdBackIdentity(wanted *policy.RunPolicy, approved policy.RunPolicy) {
	if !approved.Identity.Unknown {
		wanted.Identity = approved.Identity
	}
}
