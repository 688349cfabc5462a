package verify

import (
	"slices"

	"fleet/internal/policy"
	"fleet/internal/rule"
)

// checkTools fails if the build offers a tool that fleet does not know and the role does not name,
// since such a tool may need no rule. A build does not offer a tool that is denied.
func checkTools(role *policy.Role, offered []string) []Check {
	unknown := slices.DeleteFunc(slices.Clone(offered), func(name string) bool {
		_, known := rule.LookupTool(name)
		_, _, isMCP := rule.ForTool(name).MCP()
		return known || isMCP || rule.NamesTool(role.Allow, name)
	})
	var checks []Check
	for _, name := range unknown {
		checks = append(checks, failed("tools", "the build offers %s, which fleet does not know", name).
			hint("it may run with no rule; deny or allow it by name in the manifest, or upgrade fleet"))
	}
	return checks
}
