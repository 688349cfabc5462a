package hook

import (
	"cmp"
	"encoding/json"
	"os"
	"strings"

	"fleet/internal/rule"
	"fleet/internal/system/realpath"
)

// Deny is a deny and the manifest's reason for it.
type Deny struct {
	Rule rule.Rule `json:"rule"`
	Why  string    `json:"why,omitempty"`
}

// explainDenies returns a line for each deny with a reason that refused one of the calls.
// Claude Code does not say which rule decided, so the model does. That only words a
// refusal which has already happened.
func explainDenies(records []Record, encoded string) string {
	var denies []Deny
	if json.Unmarshal([]byte(encoded), &denies) != nil {
		return ""
	}
	rules := make([]rule.Rule, len(denies))
	reasons := map[rule.Rule]string{}
	for i, deny := range denies {
		rules[i] = deny.Rule
		reasons[deny.Rule] = deny.Why
	}
	project := cmp.Or(os.Getenv(RunDirVar), os.Getenv(projectDirVar), records[0].Cwd)
	place := rule.Place{Project: realpath.Of(project), Home: os.Getenv("HOME"), Resolve: realpath.Of}
	set := rule.NewSet(nil, rules, nil, place)
	var lines strings.Builder
	for _, r := range records {
		call := rule.DecodeCall(r.Tool, []byte(r.input))
		call.Dir = r.Cwd
		answer, deny := set.Matches(rule.Deny, call)
		if r.Reason == DenyRule && answer == rule.Yes && reasons[deny] != "" {
			lines.WriteString("\n" + deny.String() + " is denied: " + reasons[deny])
			delete(reasons, deny)
		}
	}
	return lines.String()
}
