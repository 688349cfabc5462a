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
		if !slices.ContainsFunc(m.directories, func(d sourced[string]) bool { return d.value == dir.value }) {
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
func (m *layer) addSetting(s sourced[policy.Setting]) {
	overlaps := func(old sourced[policy.Setting]) bool {
		n := min(len(old.value.Path), len(s.value.Path))
		return slices.Equal(old.value.Path[:n], s.value.Path[:n])
	}
	below := func(old sourced[policy.Setting]) bool {
		return overlaps(old) && len(old.value.Path) > len(s.value.Path)
	}
	if s.value.IsEmptyMap() && slices.ContainsFunc(m.settings, below) {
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
	var handlers []sourced[policy.Handler]
	for _, e := range m.handlers {
		handlers = append(handlers, e.handlers...)
	}
	role.Allow, role.Origins.Allow = unzipRules(m.allow)
	role.Deny, role.Origins.Deny = unzipRules(m.deny)
	role.Directories, role.Origins.Directories = unzip(m.directories)
	role.Settings, role.Origins.Settings = unzip(m.settings)
	role.Handlers, role.Origins.Handlers = unzip(handlers)
	addBuiltIns(role)
}

func unzip[T any](list []sourced[T]) (values []T, origins []*policy.Origin) {
	for _, item := range list {
		values, origins = append(values, item.value), append(origins, item.origin)
	}
	return values, origins
}

// unzipRules drops repeats too. A rule keeps its first place, and the last reason given for it.
func unzipRules(list []sourced[rule.Rule]) ([]rule.Rule, []*policy.Origin) {
	rules, origins := make([]rule.Rule, 0, len(list)), make([]*policy.Origin, 0, len(list))
	places, lastCarveOut := make(map[rule.Rule]int, len(list)), -1
	for _, item := range list {
		// A rule counts again after a "!" rule, and a "!" rule after any other.
		if i, met := places[item.value]; met && (i == len(rules)-1 || i > lastCarveOut) {
			if item.origin.Why != "" {
				origins[i] = item.origin
			}
			continue
		}
		if item.value.CarvesOut() {
			lastCarveOut = len(rules)
		}
		places[item.value] = len(rules)
		rules, origins = append(rules, item.value), append(origins, item.origin)
	}
	return rules, origins
}

// size counts the entries that a role made of m would have.
func (m *layer) size() int {
	return len(m.allow) + len(m.deny) + len(m.directories) + len(m.settings) + len(m.expect) + len(m.vars) + len(m.confine.items)
}
