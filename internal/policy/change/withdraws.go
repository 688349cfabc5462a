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
	return m.lacksAnAllowOf(pinned) || m.lacksADirectoryOf(pinned) || hasTighterSandbox(now, pinned)
}

func (m model) lacksAnAllowOf(pinned policy.Policy) bool {
	if onlyAppendsGrants(pinned.Allow, m.policy.Allow) {
		return false
	}
	return slices.ContainsFunc(pinned.Allow, func(r rule.Rule) bool {
		return !r.CarvesOut() && !m.covers(rule.Allow, r)
	})
}

// onlyAppendsGrants reports whether after starts with before, and has no "!" rule behind it.
func onlyAppendsGrants(before, after []rule.Rule) bool {
	if len(after) < len(before) || !slices.Equal(after[:len(before)], before) {
		return false
	}
	return !slices.ContainsFunc(after[len(before):], rule.Rule.CarvesOut)
}

func (m model) lacksADirectoryOf(pinned policy.Policy) bool {
	return slices.ContainsFunc(pinned.Directories, func(dir string) bool {
		return !slices.Contains(m.policy.Directories, dir) && !m.holdsDirectory(dir)
	})
}

func hasTighterSandbox(now, pinned policy.Policy) bool {
	if now.Confine.TighterThan(pinned.Confine) {
		return true
	}
	// A sandbox is built from the denies of paths too.
	isNewPathDeny := func(r rule.Rule) bool { return r.IsPath() && !r.CarvesOut() && !slices.Contains(pinned.Deny, r) }
	return pinned.Confine != nil && slices.ContainsFunc(now.Deny, isNewPathDeny)
}
