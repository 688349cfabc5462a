package change

import (
	"slices"

	"fleet/internal/policy"
	"fleet/internal/rule"
)

// Plain lists the items that one policy has and the other lacks. It asks nothing of the
// model, so it leaves the effect of each change unset.
func Plain(before, after policy.Policy) []Change {
	return slices.Concat(
		compareTexts(Allow, rule.Texts(before.Allow), rule.Texts(after.Allow)),
		compareTexts(Deny, rule.Texts(before.Deny), rule.Texts(after.Deny)),
		compareTexts(Directory, before.Directories, after.Directories),
		compareItems(Setting, before.Settings, after.Settings, DescribeSetting),
		compareItems(Hook, before.Handlers, after.Handlers, DescribeHandler),
		compareTexts(Confine, describeConfinement(before.Confine), describeConfinement(after.Confine)),
	)
}

func compareItems[T any](kind Kind, before, after []T, describe func(T) string) []Change {
	return compareTexts(kind, describeAll(before, describe), describeAll(after, describe))
}

// compareTexts lists the additions, and then the removals.
func compareTexts(kind Kind, before, after []string) []Change {
	if slices.Equal(before, after) {
		return nil
	}
	var changes []Change
	inBefore := setOf(before)
	for _, text := range after {
		if !inBefore[text] {
			changes = append(changes, Change{Op: Add, Kind: kind, Value: text})
		}
	}
	inAfter := setOf(after)
	for _, text := range before {
		if !inAfter[text] {
			changes = append(changes, Change{Op: Remove, Kind: kind, Value: text})
		}
	}
	return changes
}

func describeAll[T any](items []T, describe func(T) string) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = describe(item)
	}
	return texts
}

func describeConfinement(c *policy.Confinement) []string {
	if c == nil {
		return nil
	}
	return append([]string{"true"}, describeAll(c.Items, policy.ConfineItem.String)...)
}
