package change

import (
	"slices"

	"fleet/internal/policy"
	"fleet/internal/rule"
)

// Withdraws reports whether a policy takes away something that a run was given as it
// started: an allow, a directory, or room in its sandbox. If in doubt, it does.
func Withdraws(pinned, now policy.Policy) bool {
	m := States{}.model(now)
	lostAllow := func(r rule.Rule) bool { return !r.CarvesOut() && !m.covers(rule.Allow, r) }
	lostDirectory := func(dir string) bool { return !slices.Contains(now.Directories, dir) && !m.holdsDirectory(dir) }
	// A sandbox is built from the denies of paths too.
	newDeny := func(r rule.Rule) bool { return r.IsPath() && !r.CarvesOut() && !slices.Contains(pinned.Deny, r) }
	keepsAllows := len(now.Allow) >= len(pinned.Allow) && slices.Equal(now.Allow[:len(pinned.Allow)], pinned.Allow) &&
		!slices.ContainsFunc(now.Allow[len(pinned.Allow):], rule.Rule.CarvesOut)
	return !keepsAllows && slices.ContainsFunc(pinned.Allow, lostAllow) ||
		slices.ContainsFunc(pinned.Directories, lostDirectory) ||
		now.Confine.TighterThan(pinned.Confine) ||
		pinned.Confine != nil && slices.ContainsFunc(now.Deny, newDeny)
}
