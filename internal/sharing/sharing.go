// Package sharing finds what roles have in common, so that it can be said once.
package sharing

import (
	"fmt"
	"slices"
)

// Group is the items that exactly these holders have.
type Group[H, I any] struct {
	Holders []H
	Items   []I
}

// Groups puts each item in one group. Groups of more holders come first, and
// all else keeps the order in which it was met.
func Groups[H any, I comparable](holders []H, itemsOf func(H) []I) []*Group[H, I] {
	var order []I
	heldBy := map[I][]int{}
	for i, holder := range holders {
		for _, item := range itemsOf(holder) {
			if heldBy[item] == nil {
				order = append(order, item)
			}
			heldBy[item] = append(heldBy[item], i)
		}
	}
	var groups []*Group[H, I]
	byHolders := map[string]*Group[H, I]{}
	for _, item := range order {
		key := fmt.Sprint(heldBy[item])
		g := byHolders[key]
		if g == nil {
			g = &Group[H, I]{}
			for _, i := range slices.Compact(heldBy[item]) {
				g.Holders = append(g.Holders, holders[i])
			}
			byHolders[key] = g
			groups = append(groups, g)
		}
		g.Items = append(g.Items, item)
	}
	slices.SortStableFunc(groups, func(a, b *Group[H, I]) int { return len(b.Holders) - len(a.Holders) })
	return groups
}
