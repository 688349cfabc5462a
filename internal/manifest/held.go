package manifest

import (
	"slices"
	"strings"

	"fleet/internal/confine"
	"fleet/internal/policy"
	"fleet/internal/policy/change"
	"fleet/internal/rule"
)

// heldRole is a role of a file with a mistake, on its way from the last sync to today's top file.
type heldRole struct {
	*policy.Role
	require Require
	// own holds the lines of the role's OwnEntries. If they are not known, any entry may be its own.
	own []string
	// top is what the top file gives the role today.
	top *layer
}

// KeepLastSynced adds a role of a broken file as it was last synced, with all that narrows it in
// today's top file. why holds the reasons of its denies.
func (m *Manifest) KeepLastSynced(role *policy.Role, own OwnEntries, why map[rule.Rule]string) {
	h := heldRole{Role: role, require: m.Require}
	if own != "" {
		h.own = strings.Split(string(own), "\n")
	}
	h.top = m.top.inherited(h.usedProfiles())
	m.withdrawn[role] = h.closedSettings()
	m.withdrawn[role] = append(m.withdrawn[role], h.closedIdentity()...)
	merged := m.narrow(h, why)
	merged.dropSettingsOfConfine()
	merged.fill(role)
	h.narrowActions(m.top)
	m.Roles = append(m.Roles, role)
}

// Withdraws reports whether c takes from a role of a broken file a setting, a hook or an identity that its team
// set and may no longer set. That is no gain, although the removal of such a key can be one elsewhere.
func (m *Manifest) Withdraws(role *policy.Role, c change.Change) bool {
	removal := change.Change{Op: c.Op, Kind: c.Kind, Value: c.Value}
	return slices.Contains(m.withdrawn[role], removal)
}

// ApplyCeiling gives a role as it was last synced only today's forbid and the limits of require.
// It leaves the role its guarded keys.
func (m *Manifest) ApplyCeiling(role *policy.Role, why map[rule.Rule]string) {
	h := heldRole{Role: role, require: m.Require, top: m.Require.layer}
	h.require.Guarded = false
	m.narrow(h, why).fill(role)
}

// narrow returns a role as one layer, without what the top file no longer lets it have.
func (m *Manifest) narrow(h heldRole, why map[rule.Rule]string) *layer {
	dropBuiltInDenies(h.Role)
	h.narrowIdentity(m.defaultDir(h.Name))
	h.narrowRules()
	h.narrowConfinement()
	h.narrowSettings()
	h.narrowHandlers()
	h.narrowFiles()
	h.narrowLimits()

	merged := h.asLayer(why)
	narrowed := slices.Clone(merged.confine.items)
	m.Require.clamp(merged)
	// What require.confine has opened since the last sync is a gain, which a held role does not get.
	merged.confine.items = narrowed
	merged.endWith(m.top.forbid)
	return merged
}

// asLayer returns the role as if its last sync were one layer. why holds the reasons of its denies.
func (h heldRole) asLayer(why map[rule.Rule]string) *layer {
	origin := &policy.Origin{Layer: "last sync", Pos: h.Pos}
	l := newMerged()
	l.hosts = h.Hosts
	l.user = h.User
	l.configDir = h.ConfigDir
	l.followSymlinks = new(h.FollowSymlinks)
	l.retired = new(h.Retired)
	l.accept = h.Accept
	l.limits = policy.EntriesOf(h.Limits.All(), origin)
	l.allow = policy.EntriesOf(h.Allow, origin)
	l.directories = policy.EntriesOf(h.Directories, origin)
	l.settings = policy.EntriesOf(withoutBuiltInSettings(h.Settings), origin)
	l.handlers = groupByEvent(policy.EntriesOf(h.Handlers, origin))
	if h.Confine != nil {
		l.confine.on = policy.Entry[bool]{Value: true, Origin: origin}
		l.confine.items = policy.EntriesOf(h.Confine.Items, origin)
	}
	for _, deny := range h.Deny {
		inherited := slices.IndexFunc(h.top.deny, func(entry ruleEntry) bool { return entry.Value == deny })
		if inherited >= 0 && why[deny] == "" {
			l.deny = append(l.deny, h.top.deny[inherited])
			continue
		}
		withReason := &policy.Origin{Layer: origin.Layer, Pos: origin.Pos, Why: why[deny]}
		l.deny = append(l.deny, ruleEntry{Value: deny, Origin: withReason})
	}
	return l
}

// dropSettingsOfConfine takes from a confined role the settings that confine decides.
func (l *layer) dropSettingsOfConfine() {
	l.settings = slices.DeleteFunc(l.settings, func(setting policy.Entry[policy.Setting]) bool {
		_, owned := confine.Owns(setting.Value)
		return owned && l.confine.on.Value
	})
}

// inherited merges what the top file gives a team's role that uses some profiles. A profile that
// the team may no longer use gives only its rules and what closes the sandbox.
func (res *resolver) inherited(profiles []string) *layer {
	team := *res
	team.inTeam = true
	s := team.stack()
	s.push(res.defaults, nil)
	for _, name := range profiles {
		if profile := res.layers[name]; profile != nil {
			s.push(profile, nil)
		}
	}
	g := team.guard(s)
	merged := newMerged()
	for _, l := range s.layers {
		if len(g.closedValues(merged, l)) > 0 {
			l = l.withoutGuardedKeys(merged)
		}
		merged.dropRules(l.except...)
		merged.add(l)
	}
	merged.add(res.require.layer)
	return merged
}

// withoutGuardedKeys returns the allows and the hosts of l, and the parts of it that only narrow.
func (l *layer) withoutGuardedKeys(below *layer) *layer {
	safe := &layer{allow: l.allow, hosts: l.hosts, limits: l.limitsNotAbove(below)}
	safe.deny = slices.DeleteFunc(slices.Clone(l.deny), func(deny ruleEntry) bool { return deny.Value.CarvesOut() })
	safe.settings = slices.DeleteFunc(slices.Clone(l.settings), func(s policy.Entry[policy.Setting]) bool {
		return change.AnyWidens(settingChanges(below.settings, s.Value))
	})
	safe.confine.items = slices.DeleteFunc(slices.Clone(l.confine.items), opensSandbox)
	safe.servers = slices.DeleteFunc(slices.Clone(l.servers), func(entry serverEntry) bool { return !entry.removed })
	if !isTrue(l.checkoutInstructions) {
		safe.checkoutInstructions = l.checkoutInstructions
	}
	if l.confine.on.Value {
		safe.confine.on = l.confine.on
	}
	if isTrue(l.retired) {
		safe.retired = l.retired
	}
	return safe
}

func (h heldRole) usedProfiles() (names []string) {
	for _, line := range h.own {
		if name, isUse := strings.CutPrefix(line, "use "); isUse {
			names = append(names, name)
		}
	}
	return names
}

// wrote reports whether the role's own file had an entry, or may have had it.
func (h heldRole) wrote(key, value string) bool {
	return h.own == nil || slices.Contains(h.own, ownLine(key, value))
}

// keeps reports whether the role's own file had a guarded entry, and may still have it.
func (h heldRole) keeps(key, value string) bool { return h.wrote(key, value) && h.require.opens(key) }

// narrowIdentity takes back the keys that say where, as whom and whether the role runs.
func (h heldRole) narrowIdentity(defaultDir string) {
	if !h.wrote("hosts", "") {
		h.Hosts = h.top.hosts
	}
	if !h.keeps("user", "") {
		h.User = h.top.user
	}
	if !h.keeps("config_dir", "") {
		h.ConfigDir = h.top.configDir
	}
	if !isTrue(h.top.followSymlinks) && !h.keeps("follow_symlinks", "") {
		h.FollowSymlinks = false
	}
	topAccepts := slices.ContainsFunc(h.top.accept, func(a policy.Acceptance) bool {
		return a.Code == policy.AgentMode
	})
	if !topAccepts && !h.keeps("accept", policy.AgentMode) {
		h.Accept = nil
	}
	if isTrue(h.top.retired) && !h.keeps("retired", "") {
		h.Retired = true
	}
	// A role cannot be moved out of a folder that its team may no longer choose, so it is retired there.
	if h.Dir != defaultDir && !h.require.opens("dir") {
		h.Retired = true
	}
}

func (h heldRole) narrowRules() {
	h.Allow = slices.DeleteFunc(slices.Clone(h.Allow), func(r rule.Rule) bool {
		return !r.CarvesOut() && !hasValue(h.top.allow, r) && !h.wrote("allow", r.String())
	})
	for _, allow := range h.top.allow {
		if r := allow.Value; r.CarvesOut() && !slices.Contains(h.Allow, r) && !h.excepts(r) {
			h.Allow = append(h.Allow, r)
		}
	}
	h.Deny = slices.DeleteFunc(slices.Clone(h.Deny), func(r rule.Rule) bool {
		return r.CarvesOut() && !hasValue(h.top.deny, r) && !h.keeps("carve_outs", r.String())
	})
	for _, deny := range h.top.deny {
		if r := deny.Value; !r.CarvesOut() && !slices.Contains(h.Deny, r) && !h.excepts(r) {
			h.Deny = append(h.Deny, r)
		}
	}
	h.Directories = slices.DeleteFunc(slices.Clone(h.Directories), func(dir string) bool {
		return !hasValue(h.top.directories, dir) && !h.keeps("directories", dir)
	})
	if h.Retired {
		h.Allow = nil
		h.Directories = nil
	}
}

// excepts reports whether the role is known to have dropped an inherited rule, and still may.
func (h heldRole) excepts(r rule.Rule) bool { return h.own != nil && h.keeps("except", r.String()) }

func (h heldRole) narrowConfinement() {
	var items []policy.ConfineItem
	switch {
	case h.Confine != nil:
		items = slices.Clone(h.Confine.Items)
	case !h.require.Confine && (!h.top.confine.on.Value || h.keeps("confine", "")):
		return
	}
	for _, item := range h.top.confine.items {
		// A role that gets its sandbox only now loses nothing by what the top file leaves open in it.
		if !slices.Contains(items, item.Value) && (h.Confine == nil || !item.Value.Key.Opens()) {
			items = append(items, item.Value)
		}
	}
	items = slices.DeleteFunc(items, func(item policy.ConfineItem) bool {
		granted := hasValue(h.top.confine.items, item) || h.keeps(confineKeyName(item.Key), item.Value)
		return item.Key.Opens() && (h.Retired || !granted)
	})
	h.Confine = &policy.Confinement{Items: items}
	hidden := confineLayer{on: policy.Entry[bool]{Value: true}, items: h.top.confine.items}
	for _, deny := range hidden.readDenies() {
		if !slices.Contains(h.Deny, deny.Value) {
			h.Deny = append(h.Deny, deny.Value)
		}
	}
}

// closedSettings returns the removal of each setting and hook that the team is known to have set
// under a closed key.
func (h heldRole) closedSettings() (removals []change.Change) {
	closed := func(key, value string) bool {
		return h.own != nil && h.wrote(key, value) && !h.require.opens(key)
	}
	for _, s := range h.Settings {
		if closed(settingKeyName(s), "") {
			removals = append(removals, change.Change{Op: change.Remove, Kind: change.Setting, Value: s.Key()})
		}
	}
	for _, handler := range h.Handlers {
		if closed("settings.hooks", handler.Event) {
			value := change.DescribeHandler(handler)
			removals = append(removals, change.Change{Op: change.Remove, Kind: change.Hook, Value: value})
		}
	}
	return removals
}

// closedIdentity returns the changes that take back a user or a config_dir which the team set under a closed key.
func (h heldRole) closedIdentity() []change.Change {
	next := h.Identity()
	if h.wrote("user", "") && !h.require.opens("user") {
		next.User = h.top.user
	}
	if h.wrote("config_dir", "") && !h.require.opens("config_dir") {
		next.ConfigDir = h.top.configDir
	}
	var removals []change.Change
	for _, c := range change.IdentityChanges(h.Identity(), next) {
		removals = append(removals, change.Change{Op: c.Op, Kind: c.Kind, Value: c.Value})
	}
	// The deny on the memory in a config_dir goes with that folder.
	for _, deny := range h.MemoryDenies(h.ConfigDir) {
		if !slices.Contains(h.MemoryDenies(next.ConfigDir), deny) {
			removals = append(removals, change.Change{Op: change.Remove, Kind: change.Deny, Value: deny.String()})
		}
	}
	return removals
}

func (h heldRole) narrowSettings() {
	var kept layer
	var withdrawn []string
	for _, s := range h.Settings {
		if h.keeps(settingKeyName(s), "") || !change.AnyWidens(settingChanges(h.top.settings, s)) {
			kept.settings = append(kept.settings, policy.Entry[policy.Setting]{Value: s})
		} else {
			withdrawn = append(withdrawn, s.Key())
		}
	}
	narrows := func(c change.Change) bool { return c.Effect == change.Narrows }
	for _, s := range h.top.settings {
		isSet := slices.ContainsFunc(kept.settings, func(old policy.Entry[policy.Setting]) bool {
			return old.Value.Key() == s.Value.Key()
		})
		changes := settingChanges(kept.settings, s.Value)
		onlyNarrows := slices.ContainsFunc(changes, narrows) && !change.AnyWidens(changes)
		if !isSet && (onlyNarrows || slices.Contains(withdrawn, s.Value.Key())) {
			kept.addSetting(s)
		}
	}
	h.Settings = policy.Values(kept.settings)
}

// narrowHandlers gives the role the top file's hooks, for each event that its team does not decide.
func (h heldRole) narrowHandlers() {
	own := slices.DeleteFunc(slices.Clone(h.Handlers), func(handler policy.Handler) bool {
		return !h.keeps("settings.hooks", handler.Event)
	})
	h.Handlers = nil
	for _, e := range h.top.handlers {
		if !h.keeps("settings.hooks", e.event) {
			h.Handlers = append(h.Handlers, policy.Values(e.handlers)...)
		}
	}
	h.Handlers = append(h.Handlers, own...)
}
