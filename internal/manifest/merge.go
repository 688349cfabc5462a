package manifest

import (
	"cmp"
	"maps"
	"slices"

	"fleet/internal/policy"
	"fleet/internal/rule"
)

// add lays l over m: lists append, maps merge, and otherwise l wins.
func (m *layer) add(l *layer) {
	m.allow, m.deny = append(m.allow, l.allow...), append(m.deny, l.deny...)
	maps.Copy(m.vars, l.vars)
	for _, dir := range l.directories {
		if !slices.ContainsFunc(m.directories, func(d policy.Entry[string]) bool { return d.Value == dir.Value }) {
			m.directories = append(m.directories, dir)
		}
	}
	for _, s := range l.settings {
		m.addSetting(s)
	}
	m.handlers = override(m.handlers, l.handlers, func(e eventHandlers) string { return e.event })
	m.expect = override(m.expect, l.expect, func(e policy.Expectation) string { return e.Call.String() })
	m.accept = override(m.accept, l.accept, func(a policy.Acceptance) string { return a.Code })
	m.confine.add(l.confine)
	if l.hosts != nil {
		m.hosts = l.hosts
	}
	m.message, m.user, m.configDir = cmp.Or(l.message, m.message), cmp.Or(l.user, m.user), cmp.Or(l.configDir, m.configDir)
	m.followSymlinks, m.retired = cmp.Or(l.followSymlinks, m.followSymlinks), cmp.Or(l.retired, m.retired)
}

// addSetting replaces every leaf that stands at, above or below s.
func (m *layer) addSetting(s policy.Entry[policy.Setting]) {
	overlaps := func(old policy.Entry[policy.Setting]) bool {
		n := min(len(old.Value.Path), len(s.Value.Path))
		return slices.Equal(old.Value.Path[:n], s.Value.Path[:n])
	}
	below := func(old policy.Entry[policy.Setting]) bool {
		return overlaps(old) && len(old.Value.Path) > len(s.Value.Path)
	}
	if s.Value.IsEmptyMap() && slices.ContainsFunc(m.settings, below) {
		return // Merging an empty map changes nothing.
	}
	m.settings = append(slices.DeleteFunc(m.settings, overlaps), s)
}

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

// fill copies the merged layers into role.
func (m *layer) fill(role *policy.Role) {
	role.Hosts, role.User, role.ConfigDir, role.Accept = m.hosts, m.user, m.configDir, m.accept
	role.FollowSymlinks = m.followSymlinks != nil && *m.followSymlinks
	role.Retired = m.retired != nil && *m.retired
	if role.Retired {
		m.allow, m.directories = nil, nil
		m.expect = slices.DeleteFunc(m.expect, func(e policy.Expectation) bool { return e.Allow })
	}
	role.Expect = m.expect
	var handlers []policy.Entry[policy.Handler]
	for _, e := range m.handlers {
		handlers = append(handlers, e.handlers...)
	}
	entries := policy.Entries{
		Allow:       withoutRepeats(m.allow),
		Deny:        withoutRepeats(m.deny),
		Directories: m.directories,
		Settings:    m.settings,
		Handlers:    handlers,
		Confine:     m.confine.on,
	}
	if m.confine.on.Value {
		entries.ConfineItems = m.confine.items
	}
	if role.Retired {
		entries.ConfineItems = slices.DeleteFunc(entries.ConfineItems, opensSandbox)
	}
	setWithBuiltIns(role, entries)
}

func opensSandbox(item policy.Entry[policy.ConfineItem]) bool { return item.Value.Key.Opens() }

// withoutRepeats drops the repeats of a rule. It keeps its first place, and the last reason given for it.
func withoutRepeats(list []policy.Entry[rule.Rule]) []policy.Entry[rule.Rule] {
	rules := make([]policy.Entry[rule.Rule], 0, len(list))
	places, lastCarveOut := make(map[rule.Rule]int, len(list)), -1
	for _, item := range list {
		// A rule counts again after a "!" rule, and a "!" rule after any other.
		if i, met := places[item.Value]; met && (i == len(rules)-1 || i > lastCarveOut) {
			if item.Origin.Why != "" {
				rules[i] = item
			}
			continue
		}
		if item.Value.CarvesOut() {
			lastCarveOut = len(rules)
		}
		places[item.Value] = len(rules)
		rules = append(rules, item)
	}
	return rules
}

// size counts the entries that a role made of m would have.
func (m *layer) size() int {
	return len(m.allow) + len(m.deny) + len(m.directories) + len(m.settings) + len(m.expect) + len(m.vars) + len(m.confine.items)
}
