package change

import (
	"slices"
)

// items is an unordered part of a policy in its three states.
type items[T any] struct {
	kind                     Kind
	wanted, onDisk, approved []T
	// sameKey says whether one item would replace the other, and equal whether
	// that would change nothing.
	sameKey, equal func(a, b T) bool
	describe       func(item T, op Op) string
	// effect judges the step from the approved item to the wanted one. Either may be nil.
	effect func(before, after *T) Effect
	// stillWanted, if set, says whether an item that goes is part of one that comes.
	stillWanted func(old T) bool
}

func (l items[T]) find(list []T, item T) (found T, ok bool) {
	if i := slices.IndexFunc(list, func(other T) bool { return l.sameKey(item, other) }); i >= 0 {
		return list[i], true
	}
	return found, false
}

func (l items[T]) has(list []T, item T) bool {
	found, ok := l.find(list, item)
	return ok && l.equal(found, item)
}

func (l items[T]) change(item T, op Op, drift bool) Change {
	var before, after *T
	if op == Remove {
		before = &item
	} else {
		after = &item
		if old, ok := l.find(l.approved, item); ok && !drift {
			before = &old
		}
	}
	c := Change{Op: op, Kind: l.kind, Value: l.describe(item, op), Effect: l.effect(before, after)}
	return withDrift(c, drift)
}

// changeToWrite returns the change that writes a wanted item, if it needs writing.
func (l items[T]) changeToWrite(item T) (Change, bool) {
	found, present := l.find(l.onDisk, item)
	op := Add
	if present {
		if l.equal(found, item) {
			return Change{}, false
		}
		op = Modify
	}
	return l.change(item, op, l.has(l.approved, item)), true
}

// unwanted returns the items of list that the manifest has no place for.
func (l items[T]) unwanted(list []T) []T {
	return slices.DeleteFunc(slices.Clone(list), func(item T) bool {
		_, wanted := l.find(l.wanted, item)
		return wanted
	})
}

func (l items[T]) changes() []Change {
	var changes []Change
	for _, item := range l.wanted {
		if c, needed := l.changeToWrite(item); needed {
			changes = append(changes, c)
		}
	}
	for _, item := range l.unwanted(l.onDisk) {
		_, approved := l.find(l.approved, item)
		changes = append(changes, l.change(item, Remove, !approved))
	}
	return changes
}

func (l items[T]) withoutGains() []T {
	var list []T
	for _, item := range l.wanted {
		if c, _ := l.changeToWrite(item); c.Effect != Widens {
			list = append(list, item)
		} else if old, ok := l.find(l.approved, item); ok {
			list = append(list, old)
		}
	}
	for _, old := range l.unwanted(l.approved) {
		if l.effect(&old, nil) == Widens || (l.stillWanted != nil && l.stillWanted(old)) {
			list = append(list, old)
		}
	}
	return list
}
