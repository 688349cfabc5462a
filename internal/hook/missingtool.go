package hook

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"fleet/internal/rule"
)

// blameDenies changes the reason of each [NoTool] record to [DenyRule] if a deny took the tool away.
// Claude Code has the same words for an MCP tool that is denied as for one whose server did not start.
func blameDenies(records []Record) {
	if !slices.ContainsFunc(records, func(record Record) bool { return record.Reason == NoTool }) {
		return
	}
	denies, _ := withTimeout(deniesWait, readRoleDenies)
	set := rule.NewSet(nil, denies, nil, rule.Place{})
	for i, record := range records {
		if record.Reason != NoTool {
			continue
		}
		if answer, _ := set.Matches(rule.Deny, rule.Call{Tool: record.Tool}); answer == rule.Yes {
			records[i].Reason = DenyRule
		}
	}
}

// readRoleDenies returns the denies in the role's settings file, or none if it cannot be read.
func readRoleDenies() []rule.Rule {
	data, err := os.ReadFile(filepath.Join(os.Getenv("CLAUDE_PROJECT_DIR"), ".claude", "settings.json"))
	if err != nil {
		return nil
	}
	var settings struct {
		Permissions struct {
			Deny []rule.Rule `json:"deny"`
		} `json:"permissions"`
	}
	if json.Unmarshal(data, &settings) != nil {
		return nil
	}
	return settings.Permissions.Deny
}
