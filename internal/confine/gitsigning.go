package confine

import (
	"path/filepath"
	"slices"

	"fleet/internal/policy"
	"fleet/internal/system/git"
	"fleet/internal/system/realpath"
)

// signingSwitches are the settings that have git sign what it makes. Without the key, every commit would fail.
var signingSwitches = []string{"commit.gpgsign", "tag.gpgsign", "tag.forcesignannotated", "push.gpgsign"}

// mayReachSigningKey reports whether commands may have a way to the key that the user signs with.
func (w Workspace) mayReachSigningKey(p policy.Policy, user git.UserConfig) bool {
	isReadableKey := func(setting git.Setting) bool {
		if setting.Key != "user.signingkey" || (!filepath.IsAbs(setting.Value) && !startsAtHome(setting.Value)) {
			return false
		}
		key := w.Path(setting.Value)
		opened := w.paths([]string{w.Dir}, p.Confine.List(policy.ConfineRead))
		return anyHolds(opened, key) || !realpath.Within(w.Home, key)
	}
	// An agent that holds a key, as GnuPG's always does, listens on a Unix socket.
	return p.Confine.AllowsUnixSockets() || slices.ContainsFunc(user.Global, isReadableKey)
}
