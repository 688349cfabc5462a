package claude

import (
	"os"

	"fleet/internal/policy"
	"fleet/internal/rule"
)

// PlaceAt shows the rule model this machine's files, as an agent in dir sees them.
func PlaceAt(dir, home string) rule.Place {
	return rule.Place{Project: RealPath(dir), Home: home, Resolve: RealPath, Exists: func(path string) bool {
		_, err := os.Lstat(path)
		return err == nil
	}}
}

// PlaceOf is [PlaceAt] for a role in its own folder. If the role's user has no account
// on this host, the model takes the home to be apart from every other path.
func PlaceOf(role *policy.Role) rule.Place {
	user, _ := UserOf(role)
	return PlaceAt(role.Dir, user.Home)
}
