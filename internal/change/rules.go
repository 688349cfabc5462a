package change

import (
	"slices"

	"fleet/internal/rule"
)

// rules is the allow list or the deny list in its three states.
type rules struct {
	kind                     Kind
	wanted, onDisk, approved []rule.Rule
	synced                   bool
}

func (s States) allow() rules {
	return rules{Allow, s.Wanted.Allow, s.OnDisk.Allow, s.approved().Allow, s.LastWritten != nil}
}

func (s States) deny() rules {
	return rules{Deny, s.Wanted.Deny, s.OnDisk.Deny, s.approved().Deny, s.LastWritten != nil}
}

func (l rules) changes() []Change {
	if slices.Equal(l.wanted, l.onDisk) {
		return nil
	}
	wanted, onDisk, approved := setOf(l.wanted), setOf(l.onDisk), setOf(l.approved)
	var changes []Change
	for _, r := range missingFrom(onDisk, l.wanted) {
		changes = append(changes, judged(Change{Op: Add, Kind: l.kind, Value: r.String(), Effect: l.adding(r)}, approved[r]))
	}
	for _, r := range missingFrom(wanted, slices.Concat(l.onDisk, l.approved)) {
		// A rule that is gone from the disk too matters only if a sync should put it back.
		if effect := l.removing(r, l.wanted); onDisk[r] || effect == Widens {
			changes = append(changes, judged(Change{Op: Remove, Kind: l.kind, Value: r.String(), Effect: effect}, !approved[r]))
		}
	}
	switch {
	case movesAroundCarveOut(l.approved, l.wanted):
		changes = append(changes, Change{Op: Reorder, Kind: l.kind, Value: `order around a "!" rule`, Effect: Widens})
	case !sameOrder(l.onDisk, l.wanted):
		changes = append(changes, Change{Op: Reorder, Kind: l.kind, Value: "order", Drift: l.synced && sameOrder(l.approved, l.wanted)})
	}
	return changes
}

// grants reports whether r works toward more: an allow, or a carve-out from a deny.
func (l rules) grants(r rule.Rule) bool { return (l.kind == Allow) != r.CarvesOut() }

func (l rules) adding(r rule.Rule) Effect {
	switch {
	case !l.grants(r):
		return Narrows
	case l.kind == Allow && rule.AllowImplied(l.approved, r):
		return Neutral
	}
	return Widens
}

func (l rules) removing(r rule.Rule, remaining []rule.Rule) Effect {
	switch {
	case l.grants(r):
		return Narrows
	case !r.WellFormed(), l.kind == Deny && rule.DenyImplied(remaining, r):
		return Neutral
	}
	return Widens
}

// withoutGains starts from the approved list, in its order, and applies to it
// each change that does not widen.
func (l rules) withoutGains() []rule.Rule {
	if !AnyWidens(l.changes()) {
		return l.wanted
	}
	list, heldBack := l.withSafeAdditions()
	wanted := setOf(l.wanted)
	staying := slices.DeleteFunc(slices.Clone(list), func(r rule.Rule) bool { return !wanted[r] && !r.CarvesOut() })
	return slices.DeleteFunc(list, func(r rule.Rule) bool {
		// Without this, widening "git log" to "git *" would take "git log" away for now.
		replacedByHeldBack := l.kind == Allow && rule.Covered(heldBack, r)
		return !wanted[r] && l.removing(r, staying) != Widens && !replacedByHeldBack
	})
}

func (l rules) withSafeAdditions() (list, heldBack []rule.Rule) {
	list = slices.Clone(l.approved)
	unordered := !slices.ContainsFunc(l.onDisk, rule.Rule.CarvesOut)
	for _, r := range l.wanted {
		switch {
		case slices.Contains(list, r):
			// A deny that moved behind a "!" rule narrows, and a second copy has that effect.
			if l.kind == Deny && rule.DenyImplied(l.wanted, r) && !rule.DenyImplied(list, r) {
				list = append(list, r)
			}
		case l.adding(r) != Widens, unordered && slices.Contains(l.onDisk, r):
			list = append(list, r)
		default:
			heldBack = append(heldBack, r)
		}
	}
	return list, heldBack
}

// movesAroundCarveOut reports whether a rule of both lists is before a "!" rule
// in one and after it in the other.
func movesAroundCarveOut(a, b []rule.Rule) bool {
	if !slices.ContainsFunc(a, rule.Rule.CarvesOut) {
		return false
	}
	inA, inB := lastPlaces(a), lastPlaces(b)
	for carveOut, i := range inA {
		j, shared := inB[carveOut]
		if !shared || !carveOut.CarvesOut() {
			continue
		}
		for r, k := range inA {
			if l, shared := inB[r]; shared && !r.CarvesOut() && (k < i) != (l < j) {
				return true
			}
		}
	}
	return false
}

// lastPlaces gives the place of each rule's last copy, the one that decides.
func lastPlaces(list []rule.Rule) map[rule.Rule]int {
	places := make(map[rule.Rule]int, len(list))
	for i, r := range list {
		places[r] = i
	}
	return places
}

// sameOrder compares the rules that the two lists share.
func sameOrder(a, b []rule.Rule) bool {
	only := func(list []rule.Rule, keep map[rule.Rule]bool) []rule.Rule {
		return slices.DeleteFunc(slices.Clone(list), func(r rule.Rule) bool { return !keep[r] })
	}
	return slices.Equal(only(a, setOf(b)), only(b, setOf(a)))
}

func setOf(list []rule.Rule) map[rule.Rule]bool {
	set := make(map[rule.Rule]bool, len(list))
	for _, r := range list {
		set[r] = true
	}
	return set
}

// missingFrom returns the rules of list that set lacks, once each.
func missingFrom(set map[rule.Rule]bool, list []rule.Rule) []rule.Rule {
	var missing []rule.Rule
	seen := map[rule.Rule]bool{}
	for _, r := range list {
		if !set[r] && !seen[r] {
			missing, seen[r] = append(missing, r), true
		}
	}
	return missing
}
