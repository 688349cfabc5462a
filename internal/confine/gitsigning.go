package confine

import (
	"path/filepath"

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
	// Git has to read a key's file even if that holds only the public half.
	if filepath.IsAbs(key) || startsAtHome(key) {
		return w.mayRead(p, key)
	}
	// Any other key is with an agent, which listens on a Unix socket.
	if !p.Confine.AllowsUnixSockets() {
		return false
	}
	// GnuPG needs its keyring besides.
	return format == "ssh" || asksFor(p, "GNUPGHOME") || w.mayRead(p, "~/.gnupg")
}

// mayRead reports whether a path lies outside the home, or in a part of it that the role opens.
func (w Workspace) mayRead(p policy.Policy, path string) bool {
	path = w.Path(path)
	opened := w.paths([]string{w.Dir}, p.Confine.List(policy.ConfineRead), p.Confine.List(policy.ConfineWrite))
	return anyHolds(opened, path) || !realpath.Within(w.Home, path)
}
