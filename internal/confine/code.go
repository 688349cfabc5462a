package confine

import (
	"slices"

	"fleet/internal/policy"
	"fleet/internal/rule"
	"fleet/internal/system/realpath"
)

// Holds reports whether whatever an allow starts runs in the role's sandbox. Only commands of the Bash tool
// are known to.
func Holds(p policy.Policy, allow rule.Rule) bool {
	return p.Confine != nil && allow.Tool() == "Bash"
}

// IsReadOnly reports whether a deny that the sandbox enforces keeps commands from writing in dir.
func IsReadOnly(p policy.Policy, at rule.Place, dir string) bool {
	return slices.ContainsFunc(p.Deny, func(deny rule.Rule) bool {
		path, isLiteral := deny.LiteralPath(at)
		return deny.Tool() == "Edit" && isLiteral && !deny.CarvesOut() && realpath.Within(path, dir)
	})
}

// Hosts returns the hosts that a confined role's commands reach. Claude Code adds the host of each
// WebFetch allow to those under confine. The list is never nil.
func Hosts(p policy.Policy) []string {
	hosts := append([]string{}, p.Confine.List(policy.ConfineDomains)...)
	for _, allow := range p.Allow {
		if host, isDomain := allow.Domain(); isDomain && !slices.Contains(hosts, host) {
			hosts = append(hosts, host)
		}
	}
	return hosts
}
