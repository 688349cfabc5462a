package change

import (
	"slices"

	"fleet/internal/policy"
	"fleet/internal/rule"
)

// rules is the allow list or the deny list in its three states.
type rules struct {
	states                   States
	kind                     Kind
	list                     rule.List
	wanted, onDisk, approved []rule.Rule
}

func (s States) allow() rules {
	return rules{
		states:   s,
		kind:     Allow,
		list:     rule.Allow,
		wanted:   s.Wanted.Allow,
		onDisk:   s.OnDisk.Allow,
		approved: s.approved().Allow,
	}
}

func (s States) deny() rules {
	return rules{
		states:   s,
		kind:     Deny,
		list:     rule.Deny,
		wanted:   s.Wanted.Deny,
		onDisk:   s.OnDisk.Deny,
		approved: s.approved().Deny,
	}
}

// model returns the model of a policy that holds only list, in l's place.
func (l rules) model(list []rule.Rule) model {
	p := policy.Policy{Directories: l.states.approved().Directories}
	if l.list == rule.Allow {
		p.Allow = list
	} else {
		p.Deny = list
	}
	return l.states.model(p)
}

// implies reports whether the list of m means the same with r as without it.
func (l rules) implies(m model, r rule.Rule) bool {
	return m.covers(l.list, r) && (!mayHaveSandbox(l.states.Wanted) || m.coversInSandbox(l.list, r))
}

func (l rules) changes() []Change {
	if slices.Equal(l.wanted, l.onDisk) {
		return nil
	}
	wanted := setOf(l.wanted)
	onDisk := setOf(l.onDisk)
	approved := onDisk
	if !slices.Equal(l.approved, l.onDisk) {
		approved = setOf(l.approved)
	}
	before := l.model(l.approved)
	after := l.model(l.wanted)
	var changes []Change
	for _, r := range missingFrom(onDisk, l.wanted) {
		added := Change{Op: Add, Kind: l.kind, Value: r.String(), Effect: l.effectOfAdding(r, before)}
		changes = append(changes, withDrift(added, approved[r]))
	}
	for _, r := range missingFrom(wanted, slices.Concat(l.onDisk, l.approved)) {
		// A rule that is gone from the disk too matters only if a sync should put it back.
		if effect := l.effectOfRemoving(r, after); onDisk[r] || effect == Widens {
			removed := Change{Op: Remove, Kind: l.kind, Value: r.String(), Effect: effect}
			changes = append(changes, withDrift(removed, !approved[r]))
		}
	}
	switch {
	case movesAroundCarveOut(l.approved, l.wanted):
		changes = append(changes, Change{Op: Reorder, Kind: l.kind, Value: `order around a "!" rule`, Effect: Widens})
	case !slices.Equal(only(l.onDisk, wanted), only(l.wanted, onDisk)):
		drift := l.states.LastWritten != nil && slices.Equal(only(l.approved, wanted), only(l.wanted, approved))
		changes = append(changes, Change{Op: Reorder, Kind: l.kind, Value: "order", Drift: drift})
	}
	return changes
}

// grants reports whether r lets a role do more, as an allow does, and a carve-out from a deny.
func (l rules) grants(r rule.Rule) bool {
	if r.CarvesOut() {
		return l.kind == Deny
	}
	return l.kind == Allow
}

// effectOfAdding judges adding r to the approved list.
func (l rules) effectOfAdding(r rule.Rule, approved model) Effect {
	switch {
	case !l.grants(r):
		return Narrows
	case l.kind == Allow && l.implies(approved, r):
		return Neutral
	}
	return Widens
}

// effectOfRemoving judges removing r from a list in which the rules of remaining stay.
func (l rules) effectOfRemoving(r rule.Rule, remaining model) Effect {
	switch {
	case l.grants(r):
		return Narrows
	case l.kind == Deny && l.implies(remaining, r):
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
	isLeaving := func(r rule.Rule) bool { return !wanted[r] && !r.CarvesOut() }
	staying := l.model(slices.DeleteFunc(slices.Clone(list), isLeaving))
	waiting := l.model(heldBack)
	return slices.DeleteFunc(list, func(r rule.Rule) bool {
		if wanted[r] {
			return false
		}
		// Without this, widening "git log" to "git *" would take "git log" away for now.
		replacedByHeldBack := l.kind == Allow && waiting.covers(l.list, r)
		return l.effectOfRemoving(r, staying) != Widens && !replacedByHeldBack
	})
}

// withSafeAdditions returns the approved list with the wanted rules that do not widen, and the rules that do.
func (l rules) withSafeAdditions() (list, heldBack []rule.Rule) {
	list = slices.Clone(l.approved)
	listed := setOf(list)
	onDisk := setOf(l.onDisk)
	before := l.model(l.approved)
	after := l.model(l.wanted)
	unordered := !slices.ContainsFunc(l.onDisk, rule.Rule.CarvesOut)
	carved := slices.ContainsFunc(l.approved, rule.Rule.CarvesOut)
	for _, r := range l.wanted {
		switch {
		case listed[r]:
			// A deny that moved behind a "!" rule narrows, and a second copy has that effect.
			if l.kind == Deny && carved && after.covers(l.list, r) && !before.covers(l.list, r) {
				list = append(list, r)
			}
		case l.effectOfAdding(r, before) != Widens, unordered && onDisk[r]:
			list = append(list, r)
			listed[r] = true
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
	inA := lastIndexes(a)
	inB := lastIndexes(b)
	for carveOut := range inA {
		if _, shared := inB[carveOut]; !shared || !carveOut.CarvesOut() {
			continue
		}
		for r := range inA {
			if _, shared := inB[r]; !shared || r.CarvesOut() {
				continue
			}
			precedesInA := inA[r] < inA[carveOut]
			precedesInB := inB[r] < inB[carveOut]
			if precedesInA != precedesInB {
				return true
			}
		}
	}
	return false
}

// lastIndexes returns the index of each rule's last copy, which is the one that decides.
func lastIndexes(list []rule.Rule) map[rule.Rule]int {
	places := make(map[rule.Rule]int, len(list))
	for i, r := range list {
		places[r] = i
	}
	return places
}

// only returns the rules of list that keep has too, in their order.
func only(list []rule.Rule, keep map[rule.Rule]bool) []rule.Rule {
	return slices.DeleteFunc(slices.Clone(list), func(r rule.Rule) bool { return !keep[r] })
}

func setOf[T comparable](list []T) map[T]bool {
	set := make(map[T]bool, len(list))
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
			missing = append(missing, r)
			seen[r] = true
		}
	}
	return missing
}
