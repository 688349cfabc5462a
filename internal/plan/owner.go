package plan

import (
	"os"
	"path/filepath"

	"fleet/internal/diag"
	"fleet/internal/policy"
	"fleet/internal/system/unixuser"
)

// ownerOf returns the role's user: the one that the manifest names, or else the
// owner of its folder or, while that is missing, of the nearest one above.
func ownerOf(role *policy.Role, dirOwner *unixuser.Owner) *unixuser.Owner {
	if role.User != "" {
		if a, err := unixuser.Lookup(role.User); err == nil {
			return &a.Owner
		}
	}
	for dir := role.Dir; dirOwner == nil && dir != "/"; {
		dir = filepath.Dir(dir)
		if info, err := os.Stat(dir); err == nil {
			dirOwner = new(unixuser.OwnerOf(info))
		}
	}
	return dirOwner
}

func unknownUsers(roles []*policy.Role) diag.List {
	var warnings diag.List
	warned := map[string]bool{"": true}
	for _, role := range roles {
		if warned[role.User] {
			continue
		}
		warned[role.User] = true
		if _, err := unixuser.Lookup(role.User); err != nil {
			warnings.Add(role.Pos, "role %s: %w, so its files go to its folder's owner", role.Name, err).
				Hintf("create the account, or mend user")
		}
	}
	return warnings
}
