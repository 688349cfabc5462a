package cli

import (
	"fmt"
	"slices"

	"fleet/internal/policy"
	"fleet/internal/policy/change"
	"fleet/internal/rule"
)

// foldDenies puts one item in place of the many built-in denies of tools, so that they do not bury the
// role's own rules. It leaves a few as they are. --json lists them all.
func foldDenies[T any](items []T, isDeny func(T) bool, rename func(item T, name string) T) []T {
	const maxUnfolded = 5
	rest := slices.DeleteFunc(slices.Clone(items), isDeny)
	count := len(items) - len(rest)
	if count <= maxUnfolded {
		return items
	}
	first := slices.IndexFunc(items, isDeny)
	return slices.Insert(rest, first, rename(items[first], fmt.Sprintf("%d tools that reach past a run", count)))
}

func foldAddedDenies(lines []line) []line {
	isDeny := func(l line) bool {
		return l.Kind == change.Deny && l.Op == change.Add && l.Why == "" && rule.Parse(l.Value).IsLastingDeny()
	}
	return foldDenies(lines, isDeny, func(l line, name string) line {
		l.Value = name
		return l
	})
}

func foldShownDenies(items []shownItem) []shownItem {
	isDeny := func(item shownItem) bool {
		return item.Layer == policy.BuiltInLayer && rule.Parse(item.Value).IsLastingDeny()
	}
	return foldDenies(items, isDeny, func(item shownItem, name string) shownItem {
		item.Value = name
		return item
	})
}
