package confine

import (
	"path/filepath"
	"strings"

	"fleet/internal/policy"
	"fleet/internal/system/git"
	"fleet/internal/system/realpath"
)

// signingSwitches are the settings that have git sign what it makes. Without the key, every commit would fail.
var signingSwitches = []string{"commit.gpgsign", "tag.gpgsign", "tag.forcesignannotated", "push.gpgsign"}

// mayReachSigningKey reports whether commands may have a way to the key that the user signs with.
func (w Workspace) mayReachSigningKey(p policy.Policy, user git.UserConfig) bool {
	var key, format string
	for _, setting := range user.Global {
		switch setting.Key {
		case "user.signingkey":
			key = setting.Value
		case "gpg.format":
			format = setting.Value
		}
	}
	if filepath.IsAbs(key) || startsAtHome(key) {
		// The file may hold only the public half. The private half then lies beside it, or is with an agent.
		private := strings.TrimSuffix(key, ".pub")
		return w.mayRead(p, key) && (w.mayRead(p, private) || p.Confine.AllowsUnixSockets())
	}
	// Any other key is with an agent, which listens on a Unix socket.
	if !p.Confine.AllowsUnixSockets() {
		return false
	}
	// GnuPG needs its keyring besides.
	return format == "ssh" || asksFor(p, "GNUPGHOME") || w.mayRead(p, "~/.gnupg")
}

// mayRead reports whether a path lies outside the home, or in a part of it that the role opens, and is not
// hidden.
func (w Workspace) mayRead(p policy.Policy, path string) bool {
	path = w.Path(path)
	lists := p.Confine
	opened := w.paths([]string{w.Dir}, p.Directories, lists.List(policy.ConfineRead), lists.List(policy.ConfineWrite))
	return (anyHolds(opened, path) || !realpath.Within(w.Home, path)) && !w.deniesReading(p, path)
}
