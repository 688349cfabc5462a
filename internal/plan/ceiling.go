package plan

import (
	"fmt"
	"slices"

	"fleet/internal/manifest"
	"fleet/internal/policy/change"
	"fleet/internal/rule"
)

// ceilingChanges returns how require differs between two manifests. A looser ceiling
// widens every role, since its team can then take more without the operator.
func ceilingChanges(base, next *manifest.Manifest) (changes []change.Change) {
	old := base.Require
	now := next.Require
	note := func(op change.Op, value string, widens bool) {
		effect := change.Narrows
		if widens {
			effect = change.Widens
		}
		changes = append(changes, change.Change{Op: op, Kind: change.Role, Value: "require." + value, Effect: effect})
	}
	compare := func(key string, before, after []string, addingWidens func(item string) bool, removingWidens bool) {
		for _, item := range after {
			if !slices.Contains(before, item) {
				note(change.Add, key+": "+item, addingWidens(item))
			}
		}
		for _, item := range before {
			if !slices.Contains(after, item) {
				note(change.Remove, key+": "+item, removingWidens)
			}
		}
	}
	never := func(string) bool { return false }
	always := func(string) bool { return true }
	if old.Guarded && !now.Guarded {
		note(change.Modify, "teams_may_set: every key, since require is gone", true)
	}
	lostCarveOut := func(r rule.Rule) bool { return slices.Contains(old.AllowWithin, r) && widensCeiling(old, now, r) }
	if old.Bounded && !now.Bounded {
		note(change.Remove, "allow_within", true)
	} else if slices.ContainsFunc(now.AllowWithin, lostCarveOut) {
		note(change.Modify, `allow_within: its "!" rules`, true)
	}
	wasOutside := func(item string) bool { return old.Outside(rule.Parse(item)) != "" }
	compare("allow_within", rule.Texts(old.AllowWithin), rule.Texts(now.AllowWithin), wasOutside, !now.Bounded)
	if old.Confine != now.Confine {
		note(change.Modify, fmt.Sprint("confine: ", now.Confine), old.Confine)
	}
	compare("settings", settingTexts(old), settingTexts(now), never, true)
	compare("never_accept", codesOf(old.NeverAccept), codesOf(now.NeverAccept), never, true)
	compare("teams_may_set", old.TeamsMaySet, now.TeamsMaySet, always, false)
	return append(changes, change.LimitChanges("require.limits", old.Limits, now.Limits)...)
}

func settingTexts(q manifest.Require) (texts []string) {
	for _, s := range q.Settings {
		texts = append(texts, change.DescribeSetting(s))
	}
	return texts
}

// widensCeiling reports whether a rule that both ceilings have was cut by a "!" rule, and no longer is.
func widensCeiling(old, now manifest.Require, r rule.Rule) bool {
	carveOuts := func(q manifest.Require) []rule.Rule {
		return slices.DeleteFunc(slices.Clone(q.AllowWithin), func(r rule.Rule) bool { return !r.CarvesOut() })
	}
	return len(carveOuts(old)) > 0 && !slices.Equal(old.AllowWithin, now.AllowWithin) && old.Outside(r) != ""
}
