package change

import (
	"slices"
	"sync"

	"fleet/internal/policy"
	"fleet/internal/rule"
)

// model puts questions about one policy to package rule. A role may be started in any
// folder, so a change is safe only if it is so wherever the folder is, and also in the
// role's own folder, whose symlinks can be seen.
type model struct {
	policy   policy.Policy
	anywhere *rule.Anywhere
	// here is built on first use, since most changes need no look at the disk.
	here func() *rule.Set
}

func (s States) model(p policy.Policy) model {
	m := model{policy: p, anywhere: rule.NewAnywhere(p.Allow, p.Deny, p.Directories)}
	m.here = sync.OnceValue(func() *rule.Set {
		if s.Place == nil {
			return m.anywhere.Samples()[0]
		}
		return p.Rules(s.Place())
	})
	return m
}

// covers reports whether list provably matches all that r would match there.
func (m model) covers(list rule.List, r rule.Rule) bool {
	if list == rule.Allow && len(m.policy.Allow) == 0 && !r.Skipped(list) {
		return false
	}
	_, proven := m.anywhere.ProvablyCovers(list, r)
	if proven && r.IsPath() {
		_, proven = m.here().ProvablyCovers(list, r)
	}
	return proven
}

// coversInSandbox is covers for what a rule also does to a sandbox. Only a domain and a
// literal path reach a sandbox, so a rule for a whole tool or a glob is no stand-in for one.
func (m model) coversInSandbox(list rule.List, r rule.Rule) bool {
	_, isDomain := r.Domain()
	isDeniedPath := list != rule.Allow && r.IsPath()
	if r.IsWholeTool() || (!isDomain && !isDeniedPath) {
		return true
	}
	by, _ := m.anywhere.ProvablyCovers(list, r)
	_, literal := by.LiteralPath(rule.Place{})
	return by.IsZero() || (!by.IsWholeTool() && (isDomain || literal))
}

// mayHaveSandbox reports whether a role may have a sandbox, by confine or by its settings.
func mayHaveSandbox(p policy.Policy) bool {
	isSandboxKey := func(s policy.Setting) bool { return s.Path[0] == "sandbox" }
	return p.Confine != nil || slices.ContainsFunc(p.Settings, isSandboxKey)
}
