package hook

import (
	"slices"

	"fleet/internal/rule"
)

// blameDenies changes the reason of each [NoTool] record to [DenyRule] if a deny took the tool away.
// Claude Code has the same words for an MCP tool that is denied as for one whose server did not start.
func blameDenies(records []Record) {
	if !slices.ContainsFunc(records, func(record Record) bool { return record.Reason == NoTool }) {
		return
	}
	role, _ := withTimeout(deniesWait, readRoleSettings)
	set := rule.NewSet(nil, role.Permissions.Deny, nil, rule.Place{})
	for i, record := range records {
		if record.Reason != NoTool {
			continue
		}
		if answer, _ := set.Matches(rule.Deny, rule.Call{Tool: record.Tool}); answer == rule.Yes {
			records[i].Reason = DenyRule
		}
	}
}
