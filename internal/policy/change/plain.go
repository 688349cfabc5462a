package change

import (
	"slices"

	"fleet/internal/policy"
	"fleet/internal/rule"
)

// Plain lists the items that one policy has and the other lacks. It asks nothing of the
// model, so it leaves the effect of each change unset.
func Plain(before, after policy.Policy) (changes []Change) {
	compare := func(kind Kind, old, now []string) {
		if slices.Equal(old, now) {
			return
		}
		for _, side := range []struct {
			op          Op
			list, other []string
		}{{Add, now, old}, {Remove, old, now}} {
			present := make(map[string]bool, len(side.other))
			for _, item := range side.other {
				present[item] = true
			}
			for _, item := range side.list {
				if !present[item] {
					changes = append(changes, Change{Op: side.op, Kind: kind, Value: item})
				}
			}
		}
	}
	compare(Allow, rule.Texts(before.Allow), rule.Texts(after.Allow))
	compare(Deny, rule.Texts(before.Deny), rule.Texts(after.Deny))
	compare(Directory, before.Directories, after.Directories)
	compare(Setting, describeAll(before.Settings, DescribeSetting), describeAll(after.Settings, DescribeSetting))
	compare(Hook, describeAll(before.Handlers, DescribeHandler), describeAll(after.Handlers, DescribeHandler))
	compare(Confine, describeConfinement(before.Confine), describeConfinement(after.Confine))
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
