package manifest

import (
	"slices"

	"fleet/internal/policy"
	"fleet/internal/rule"
)

var builtIn = &policy.Origin{Layer: policy.BuiltInLayer}

// builtInDenies returns the rules that end the deny list of a role. The deny of plan mode
// is last, because a stop is known by its place behind that rule.
func builtInDenies(role *policy.Role) []rule.Rule {
	return slices.Concat(rule.LastingDenies(role.Allow), role.MemoryDenies(role.ConfigDir), []rule.Rule{rule.PlanMode})
}

// addBuiltIns closes what would need no rule, unless the role opens it by name.
func addBuiltIns(role *policy.Role) {
	for _, setting := range policy.BuiltInSettings {
		setsKey := func(s policy.Setting) bool { return s.Path[0] == setting.Path[0] }
		if !slices.ContainsFunc(role.Settings, setsKey) {
			role.Settings = append(slices.Clip(role.Settings), setting)
			role.Origins.Settings = append(role.Origins.Settings, builtIn)
		}
	}
	var denies []sourced[rule.Rule]
	for i, deny := range role.Deny {
		if deny != rule.PlanMode {
			denies = append(denies, sourced[rule.Rule]{deny, role.Origins.Deny[i]})
		}
	}
	for _, deny := range builtInDenies(role) {
		denies = append(denies, sourced[rule.Rule]{deny, builtIn})
	}
	role.Deny, role.Origins.Deny = unzipRules(denies)
}

// dropBuiltInDenies takes the built-in rules off the end of a deny list that was last synced,
// so that [addBuiltIns] can put them behind any rule that is added.
func dropBuiltInDenies(role *policy.Role) {
	for _, deny := range slices.Backward(builtInDenies(role)) {
		if last := len(role.Deny) - 1; last >= 0 && role.Deny[last] == deny {
			role.Deny = role.Deny[:last:last]
		}
	}
}
