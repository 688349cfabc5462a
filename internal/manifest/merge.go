package manifest

import (
	"slices"

	"fleet/internal/policy"
	"fleet/internal/rule"
)

// newMerged returns an empty layer to add others to.
func newMerged() *layer { return &layer{vars: map[string]string{}} }

// add lays upper over l, key by key.
func (l *layer) add(upper *layer) {
	for _, key := range layerKeyTable {
		if key.merge != nil {
			key.merge(l, upper)
		}
	}
}

// addSettings lays the settings of upper over those of l. The hooks of an event are replaced as a whole.
func (l *layer) addSettings(upper *layer) {
	for _, setting := range upper.settings {
		l.addSetting(setting)
	}
	l.handlers = override(l.handlers, upper.handlers, func(e eventHandlers) string { return e.event })
}

// addSetting replaces every leaf that stands at, above or below the new one.
func (l *layer) addSetting(added policy.Entry[policy.Setting]) {
	path := added.Value.Path
	overlaps := func(old policy.Entry[policy.Setting]) bool {
		shared := min(len(old.Value.Path), len(path))
		return slices.Equal(old.Value.Path[:shared], path[:shared])
	}
	isBelow := func(old policy.Entry[policy.Setting]) bool {
		return overlaps(old) && len(old.Value.Path) > len(path)
	}
	if added.Value.IsEmptyMap() && slices.ContainsFunc(l.settings, isBelow) {
		return // Merging an empty map changes nothing.
	}
	l.settings = append(slices.DeleteFunc(l.settings, overlaps), added)
}

// override appends over to list, and keeps only the last item for each key.
func override[T any](list, over []T, key func(T) string) []T {
	if len(over) == 0 {
		return list
	}
	list = append(list, over...)
	last := make(map[string]int, len(list))
	for i, item := range list {
		last[key(item)] = i
	}
	kept := list[:0]
	for i, item := range list {
		if last[key(item)] == i {
			kept = append(kept, item)
		}
	}
	return kept
}

func entryValue[T any](entry policy.Entry[T]) T { return entry.Value }

func hasValue[T comparable](list []policy.Entry[T], value T) bool {
	return slices.ContainsFunc(list, func(entry policy.Entry[T]) bool { return entry.Value == value })
}

// dropRules takes each of dropped out of the allows and the denies of l.
func (l *layer) dropRules(dropped ...ruleEntry) {
	isDropped := func(entry ruleEntry) bool { return hasValue(dropped, entry.Value) }
	l.allow = slices.DeleteFunc(l.allow, isDropped)
	l.deny = slices.DeleteFunc(l.deny, isDropped)
}

// endWith makes last the end of the deny list, where no "!" rule can carve into them.
func (l *layer) endWith(last []ruleEntry) {
	isRepeated := func(deny ruleEntry) bool { return hasValue(last, deny.Value) }
	l.deny = append(slices.DeleteFunc(l.deny, isRepeated), last...)
}

// fill copies the merged layers into role. A retired role gets nothing that grants.
func (l *layer) fill(role *policy.Role) {
	role.Hosts = l.hosts
	role.User = l.user
	role.ConfigDir = l.configDir
	role.Accept = l.accept
	role.Expect = l.expect
	role.Limits = limitsOf(l.limits)
	role.FollowSymlinks = isTrue(l.followSymlinks)
	role.Retired = isTrue(l.retired)
	role.RequireVerified = l.requireVerified

	entries := policy.Entries{
		Allow:       withoutRepeats(l.allow),
		Deny:        withoutRepeats(l.deny),
		Directories: l.directories,
		Settings:    l.settings,
		Confine:     l.confine.on,
	}
	for _, event := range l.handlers {
		entries.Handlers = append(entries.Handlers, event.handlers...)
	}
	if l.confine.on.Value {
		entries.ConfineItems = l.confine.items
	}
	if role.Retired {
		entries.Allow = nil
		entries.Directories = nil
		entries.ConfineItems = slices.DeleteFunc(entries.ConfineItems, opensSandbox)
		role.Expect = slices.DeleteFunc(role.Expect, func(e policy.Expectation) bool { return e.Allow })
	}
	setWithBuiltIns(role, entries)
}

// fillFiles gives a role its files, and what else the merged layers give it besides its settings.
func (l *layer) fillFiles(role *policy.Role, files []policy.Entry[policy.File]) {
	role.Files = files
	for _, server := range l.servers {
		role.Servers = append(role.Servers, server.Entry)
	}
	role.CheckoutInstructions = isTrue(l.checkoutInstructions)
	if role.Retired {
		retireFiles(role)
	}
}

func opensSandbox(item policy.Entry[policy.ConfineItem]) bool { return item.Value.Key.Opens() }

// withoutRepeats drops the repeats of a rule. The rule keeps its first place, and the last reason given for it.
func withoutRepeats(list []ruleEntry) []ruleEntry {
	kept := make([]ruleEntry, 0, len(list))
	indexOf := make(map[rule.Rule]int, len(list))
	lastCarveOut := -1
	for _, entry := range list {
		// A rule counts again after a "!" rule, and a "!" rule counts again after any other.
		if i, seen := indexOf[entry.Value]; seen && (i == len(kept)-1 || i > lastCarveOut) {
			if entry.Origin.Why != "" {
				kept[i] = entry
			}
			continue
		}
		if entry.Value.CarvesOut() {
			lastCarveOut = len(kept)
		}
		indexOf[entry.Value] = len(kept)
		kept = append(kept, entry)
	}
	return kept
}

// size counts the entries that a role made of l would have.
func (l *layer) size() int {
	rules := len(l.allow) + len(l.deny) + len(l.expect)
	files := len(l.servers)
	for _, entry := range l.bundles {
		files += len(entry.Value.files)
	}
	return rules + files + len(l.directories) + len(l.settings) + len(l.vars) + len(l.confine.items)
}
