package manifest_test

import (
	"slices"
	"testing"

	"fleet/internal/policy"
	"fleet/internal/rule"
)

// writtenDenies returns the denies of a role that stand in the manifest.
func writtenDenies(role *policy.Role) []rule.Rule {
	var denies []rule.Rule
	for _, deny := range role.Entries.Deny {
		if !deny.Origin.IsBuiltIn() {
			denies = append(denies, deny.Value)
		}
	}
	return denies
}

func TestWhatNeedsNoRuleIsDeniedUnlessTheRoleOpensItByName(t *testing.T) {
	const memory = "Edit(//**/projects/-*/memory/**)"
	for _, test := range []struct {
		keys, deny string
		want       bool
	}{
		{keys: "allow: [Bash]", deny: "CronCreate", want: true},
		{keys: "allow: [CronCreate]", deny: "CronCreate", want: false},
		{keys: "allow: [CronCreate]", deny: "ScheduleWakeup", want: true},
		{keys: "allow: ['Cron*']", deny: "CronCreate", want: true},
		{keys: "allow: [ListPeers]", deny: "ListAgents", want: false},
		{keys: "allow: [CronCreate], deny: [CronCreate]", deny: "CronCreate", want: true},
		{keys: "allow: [CronCreate], retired: true", deny: "CronCreate", want: true},
		{keys: "allow: [Agent]", deny: "Agent(isolation:remote)", want: true},
		{keys: "allow: [Edit]", deny: memory, want: true},
		{keys: "settings: {autoMemoryEnabled: false}", deny: memory, want: true},
		{keys: "settings: {autoMemoryEnabled: true}", deny: memory, want: false},
		{keys: "settings: {autoMemoryDirectory: /srv/notes}", deny: "Edit(//srv/notes)", want: true},
		{keys: "config_dir: ~/own", deny: "Edit(~/own/agent-memory)", want: true},
	} {
		role := firstRole(t, "roles: [{name: a, "+test.keys+"}]")
		if got := slices.Contains(role.Deny, rule.Parse(test.deny)); got != test.want {
			t.Errorf("with %s, %s is denied: got %t, want %t", test.keys, test.deny, got, test.want)
		}
		if last := role.Deny[len(role.Deny)-1]; last != rule.PlanMode {
			t.Errorf("with %s, the last deny is %s", test.keys, last)
		}
	}
}
