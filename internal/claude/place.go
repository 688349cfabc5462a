package claude

import (
	"os"

	"fleet/internal/confine"
	"fleet/internal/policy"
	"fleet/internal/rule"
	"fleet/internal/system/git"
	"fleet/internal/system/realpath"
)

// PlaceAt shows the rule model this machine's files, as an agent in dir sees them.
func PlaceAt(dir, home string) rule.Place {
	exists := func(path string) bool {
		_, err := os.Lstat(path)
		return err == nil
	}
	return rule.Place{Project: realpath.Of(dir), Home: home, Resolve: new(realpath.Cache).Of, Exists: exists}
}

// PlaceOf is [PlaceAt] for a role in its own folder. If the role's user has no account
// on this host, the model takes the home to be apart from every other path.
func PlaceOf(role *policy.Role) rule.Place {
	user, _ := UserOf(role)
	return PlaceAt(role.Dir, user.Home)
}

// SandboxLaunch describes a start in dir to the sandbox of a confined role.
func SandboxLaunch(dir string, user User) confine.Workspace {
	launch := confine.Workspace{Dir: realpath.Of(dir), Home: user.Home}
	if user.ConfigDir != "" {
		launch.Private = []string{user.ConfigDir}
	}
	root := git.Root(launch.Dir)
	// A home that is kept in git is hidden already, and is too large to search before each command.
	if !(confine.Workspace{Dir: root, Home: user.Home}).OpensHome() {
		launch.Checkout = root
	}
	return launch
}
