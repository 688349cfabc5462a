package change

import (
	"cmp"
	"slices"

	"fleet/internal/confine"
	"fleet/internal/policy"
)

// Confine is the kind of a change to a role's confine key, or to the sandbox that it makes.
const Confine Kind = "confine"

// Confined is the change that gives a role its sandbox.
var Confined = Change{Op: Add, Kind: Confine, Value: "commands run in the sandbox", Effect: Narrows}

// confineItems compares the lists under confine. The disk holds only what they were turned
// into, so OnDisk.Confine is that of the last sync.
func (s States) confineItems() items[policy.ConfineItem] {
	itemsOf := func(p policy.Policy) []policy.ConfineItem {
		if p.Confine == nil {
			return nil
		}
		return p.Confine.Items
	}
	same := func(a, b policy.ConfineItem) bool { return a == b }
	// If the role had no sandbox, an opening in the new one lets commands do nothing new.
	wasOpen := s.OnDisk.Confine == nil && !policy.Policy{Settings: s.approved().Settings}.Sandboxed()
	return items[policy.ConfineItem]{
		kind: Confine, wanted: itemsOf(s.Wanted), onDisk: itemsOf(s.OnDisk), approved: itemsOf(s.OnDisk),
		sameKey: same, equal: same,
		describe: func(item policy.ConfineItem, _ Op) string { return item.String() },
		effect: func(before, after *policy.ConfineItem) Effect {
			removesOpening := after == nil && before.Key.Opens()
			addsRestriction := after != nil && !after.Key.Opens()
			switch {
			case removesOpening, addsRestriction:
				return Narrows
			case wasOpen:
				return Neutral
			}
			return Widens
		},
	}
}

// RemovedSandboxKey is the change that takes a key which a confined role cannot have out of its file.
func RemovedSandboxKey(name string) Change {
	return Change{Op: Remove, Kind: Confine, Value: name, Effect: Narrows}
}

func (s States) confineChanges() []Change {
	was := s.OnDisk.Confine != nil
	wanted := s.Wanted.Confine != nil
	if was && !wanted {
		return []Change{{Op: Remove, Kind: Confine, Value: Confined.Value, Effect: Widens}}
	}
	var changes []Change
	if wanted && !was {
		changes = append(changes, Confined)
	}
	changes = append(changes, s.confineItems().changes()...)
	for _, lost := range s.SandboxLosses {
		changes = append(changes, Change{Op: Remove, Kind: Confine, Value: lost.String(), Effect: Widens})
	}
	return changes
}

// withLossesKept adds to a confined policy what it takes to lose nothing of the file's own sandbox block.
func (s States) withLossesKept(held policy.Policy) policy.Policy {
	for _, lost := range s.SandboxLosses {
		item, listed := lost.Item()
		if !listed {
			held.Deny = append(slices.Clone(held.Deny), lost.Deny())
		} else if !slices.Contains(held.Confine.Items, item) {
			held.Confine.Items = append(held.Confine.Items, item)
		}
	}
	return held
}

// withSandboxHeld completes held, which is the wanted policy less its other gains.
func (s States) withSandboxHeld(held policy.Policy) policy.Policy {
	held.Confine = s.OnDisk.Confine
	if s.Wanted.Confine != nil {
		held.Confine = &policy.Confinement{Items: s.confineItems().withoutGains()}
		held = s.withLossesKept(held)
	}
	// If a role moves between confine and settings.sandbox, holding back can leave it with
	// both. They set the same keys, so only the one that it had before is kept.
	if held.Confine == nil || !slices.ContainsFunc(held.Settings, setByConfine) {
		return held
	}
	held.Settings = slices.DeleteFunc(held.Settings, setByConfine)
	if s.OnDisk.Confine == nil {
		held.Confine = nil
		for _, old := range s.approved().Settings {
			if setByConfine(old) {
				held.Settings = append(held.Settings, old)
			}
		}
	}
	return held
}

func setByConfine(s policy.Setting) bool {
	_, shared := confine.Owns(s)
	return shared
}

// sandboxEffect is settingEffect for a key under settings.sandbox.
func (s States) sandboxEffect(before, after *policy.Setting) Effect {
	setting := *cmp.Or(after, before)
	key := confine.KeyAt(setting.Path)
	switch key.Direction {
	case confine.Harmless:
		return Neutral
	case confine.Group:
		if setting.IsEmptyMap() {
			return Neutral
		}
	case confine.Switch:
		return s.sandboxSwitchEffect(key, before, after)
	case confine.OpeningList:
		return subsetEffect(after, before)
	case confine.ClosingList:
		if after == nil || !key.Opens(after.Value) {
			return subsetEffect(cmp.Or(before, s.unownedValue(setting)), after)
		}
	case confine.Replacement, confine.Unknown:
	}
	return Widens
}

// unownedValue returns what the file holds for the key of a setting that fleet has not written before, or nil.
func (s States) unownedValue(setting policy.Setting) *policy.Setting {
	sameKey := func(other policy.Setting) bool { return slices.Equal(other.Path, setting.Path) }
	i := slices.IndexFunc(s.OnDisk.Settings, sameKey)
	if i < 0 || slices.ContainsFunc(s.approved().Settings, sameKey) {
		return nil
	}
	return &s.OnDisk.Settings[i]
}

func (s States) sandboxSwitchEffect(key confine.Key, before, after *policy.Setting) Effect {
	if after == nil && key.Written && s.Wanted.Confine != nil {
		return Neutral // confine gives the key its tight value.
	}
	// Turning the sandbox on, or ceasing to turn it off, can let a command run with no rule.
	if key.Name == confine.KeyEnabled && confine.AllowsCommands(s.Wanted) {
		return Widens
	}
	return switchEffect(key.Tight, before, after)
}
