package manifest

import (
	"slices"

	"fleet/internal/policy"
	"fleet/internal/rule"
)

var builtIn = &policy.Origin{Layer: policy.BuiltInLayer}

// BuiltInDenies returns the rules that end the deny list of a role. The deny of plan mode
// is last, because a stop is known by its place behind that rule.
func BuiltInDenies(role *policy.Role) []rule.Rule {
	return slices.Concat(rule.LastingDenies(role.Allow), role.MemoryDenies(role.ConfigDir), []rule.Rule{rule.PlanMode})
}

// setWithBuiltIns gives a role its entries, and closes what would need no rule unless they open it by name.
func setWithBuiltIns(role *policy.Role, entries policy.Entries) {
	for _, setting := range policy.EntriesOf(policy.BuiltInSettings, builtIn) {
		setsKey := func(s policy.Entry[policy.Setting]) bool { return s.Value.Path[0] == setting.Value.Path[0] }
		if !slices.ContainsFunc(entries.Settings, setsKey) {
			entries.Settings = append(slices.Clip(entries.Settings), setting)
		}
	}
	// The built-in denies depend on the role's allows and settings.
	role.SetEntries(entries)

	isPlanMode := func(deny ruleEntry) bool { return deny.Value == rule.PlanMode }
	own := withoutRepeats(slices.DeleteFunc(entries.Deny, isPlanMode))
	added := BuiltInDenies(role)
	entries.Deny = slices.Grow(own, len(added))
	for _, deny := range added {
		entries.Deny = append(entries.Deny, ruleEntry{Value: deny, Origin: builtIn})
	}
	if slices.ContainsFunc(own, func(deny ruleEntry) bool { return slices.Contains(added, deny.Value) }) {
		entries.Deny = withoutRepeats(entries.Deny)
	}
	role.SetDenies(entries.Deny)
}

// withoutBuiltInSettings takes the built-in settings off the end of a list that was last synced.
func withoutBuiltInSettings(settings []policy.Setting) []policy.Setting {
	for _, setting := range slices.Backward(policy.BuiltInSettings) {
		if last := len(settings) - 1; last >= 0 && settings[last].Equal(setting) {
			settings = settings[:last]
		}
	}
	return settings
}

// dropBuiltInDenies takes the built-in rules off the end of a deny list that was last synced,
// so that [setWithBuiltIns] can put them behind any rule that is added.
func dropBuiltInDenies(role *policy.Role) {
	for _, deny := range slices.Backward(BuiltInDenies(role)) {
		if last := len(role.Deny) - 1; last >= 0 && role.Deny[last] == deny {
			role.Deny = role.Deny[:last:last]
		}
	}
}
