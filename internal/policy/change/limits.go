package change

import "fleet/internal/policy"

// LimitChanges compares two sets of limits, which the manifest has under key. Raising or removing one widens.
func LimitChanges(key string, before, after policy.Limits) []Change {
	var changes []Change
	for _, name := range policy.LimitKeys {
		old := before.Get(name)
		wanted := after.Get(name)
		c := Change{Kind: Role, Effect: Narrows}
		switch {
		case old == wanted:
			continue
		case !old.IsSet():
			c.Op = Add
			c.Value = key + "." + wanted.String()
		case !wanted.IsSet():
			c.Op = Remove
			c.Value = key + "." + old.String()
		default:
			c.Op = Modify
			c.Value = key + "." + wanted.String() + " (was " + old.Value() + ")"
		}
		if wanted.Exceeds(old) {
			c.Effect = Widens
		}
		changes = append(changes, c)
	}
	return changes
}
