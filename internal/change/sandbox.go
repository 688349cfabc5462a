package change

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"

	"fleet/internal/policy"
)

// Confine is the kind of a change to a role's confine key, or to the sandbox that it makes.
const Confine Kind = "confine"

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
	// An opening in a new sandbox is nothing that commands lacked before.
	wasOpen := s.OnDisk.Confine == nil && !isOn(s.approved().Settings, policy.SandboxEnabled)
	return items[policy.ConfineItem]{
		kind: Confine, wanted: itemsOf(s.Wanted), onDisk: itemsOf(s.OnDisk), approved: itemsOf(s.OnDisk),
		sameKey: same, equal: same,
		describe: func(item policy.ConfineItem, _ Op) string { return item.String() },
		effect: func(before, after *policy.ConfineItem) Effect {
			switch {
			case cmp.Or(after, before).Key.Opens() == (after == nil):
				return Narrows
			case wasOpen:
				return Neutral
			}
			return Widens
		},
	}
}

func (s States) confineChanges() []Change {
	const value = "commands run in the sandbox"
	switch was, wanted := s.OnDisk.Confine != nil, s.Wanted.Confine != nil; {
	case was && !wanted:
		return []Change{{Op: Remove, Kind: Confine, Value: value, Effect: Widens}}
	case wanted && !was:
		return append([]Change{{Op: Add, Kind: Confine, Value: value, Effect: Narrows}}, s.confineItems().changes()...)
	}
	return s.confineItems().changes()
}

// withSandboxHeld completes held, which is the wanted policy less its other gains.
func (s States) withSandboxHeld(held policy.Policy) policy.Policy {
	held.Confine = s.OnDisk.Confine
	if s.Wanted.Confine != nil {
		held.Confine = &policy.Confinement{Items: s.confineItems().withoutGains()}
	}
	// On the way between confine and settings.sandbox both may be left, and they set
	// the same keys. The one that was there stays.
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
	_, shared := policy.SetByConfine(s)
	return shared
}

// sandboxEffect is settingEffect for a key under settings.sandbox.
func (s States) sandboxEffect(before, after *policy.Setting) Effect {
	setting := *cmp.Or(after, before)
	key, known := policy.LookupSandboxKey(setting.Key())
	turnsOn := after != nil && key.Name == policy.SandboxEnabled && !key.Loosens(after.Value)
	switch {
	case setting.IsEmptyMap():
		return Neutral
	case !known:
		return Widens
	case after == nil && !key.List && s.Wanted.Confine != nil && setByConfine(setting):
		return Neutral // confine gives the key its tight value.
	case turnsOn && string(valueOf(s.Wanted.Settings, policy.SandboxAutoAllow)) != "false":
		return Widens // Inside such a sandbox, a command runs with no rule.
	case !key.List:
		return switchEffect(strconv.FormatBool(!key.Opens), before, after)
	case key.Opens:
		return subsetEffect(after, before)
	}
	return subsetEffect(before, after)
}

func valueOf(settings []policy.Setting, key string) json.RawMessage {
	if i := slices.IndexFunc(settings, func(s policy.Setting) bool { return s.Key() == key }); i >= 0 {
		return settings[i].Value
	}
	return nil
}

func isOn(settings []policy.Setting, key string) bool {
	return string(valueOf(settings, key)) == "true"
}
