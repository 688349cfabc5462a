package manifest

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"fleet/internal/diag"
	"fleet/internal/policy"
	"fleet/internal/policy/change"
)

// guardedKeys returns the names that teams_may_set takes, besides settings.KEY, vars.NAME and use.PROFILE.
func guardedKeys() []string {
	keys := slices.DeleteFunc(slices.Clone(roleKeys), func(name string) bool { return roleKeyNamed(name).safe })
	keys = append(keys, "carve_outs", "vars")
	for _, key := range policy.ConfineKeys {
		if key.Opens() {
			keys = append(keys, confineKeyName(key))
		}
	}
	return keys
}

func confineKeyName(key policy.ConfineKey) string { return "confine." + string(key) }

func settingKeyName(s policy.Setting) string { return "settings." + s.Key() }

// opens reports whether an included file may set a guarded key.
func (q Require) opens(key string) bool {
	return !q.Guarded || slices.ContainsFunc(q.TeamsMaySet, func(opened string) bool {
		hasKeysBelow := opened == "vars" || strings.HasPrefix(opened, "settings")
		return key == opened || (hasKeysBelow && strings.HasPrefix(key, opened+"."))
	})
}

// guardedValue is a place where a layer sets a guarded key.
type guardedValue struct {
	pos diag.Pos
	// key is the name that teams_may_set has for it.
	key string
	// why says how it could widen the role.
	why string
}

// guard finds the guarded keys in the layers of one role of an included file. It must be shown
// each layer in order.
type guard struct {
	Require
	// trusted holds the layers that the top file gives the role: the defaults, the profiles that
	// teams_may_set opens, and all that those use.
	trusted map[*layer]bool
	// retiredByTop means that a layer of the top file has retired the role.
	retiredByTop bool
	// limitsByTop holds the limits that layers of the top file have given the role, in order.
	limitsByTop []limitEntry
}

// guard returns the guard for a stack, or nil if its role may set every key.
func (res *resolver) guard(s *stack) *guard {
	if !res.inTeam || !res.require.Guarded {
		return nil
	}
	trusted := res.stack()
	trusted.push(res.defaults, nil)
	for _, key := range res.require.TeamsMaySet {
		name, isProfile := strings.CutPrefix(key, "use.")
		if profile := res.layers[name]; isProfile && s.seen[profile] {
			trusted.push(profile, nil)
		}
	}
	return &guard{Require: res.require, trusted: trusted.seen}
}

// closedValues returns the guarded keys of l that the top file has not opened.
// below holds the layers under it, merged.
func (g *guard) closedValues(below, l *layer) []guardedValue {
	if g == nil {
		return nil
	}
	fromTop := l.pos.File == g.file
	var found []guardedValue
	if !fromTop || !g.trusted[l] {
		for _, key := range slices.Sorted(maps.Keys(l.keys)) {
			found = append(found, g.valuesUnder(key, below, l)...)
		}
	}
	if fromTop {
		g.limitsByTop = append(g.limitsByTop, l.limits...)
	}
	if fromTop && l.retired != nil {
		g.retiredByTop = *l.retired
	}
	return slices.DeleteFunc(found, func(v guardedValue) bool { return g.opens(v.key) })
}

// valuesUnder returns what one key of l holds that is not known to be safe.
func (g *guard) valuesUnder(name string, below, l *layer) []guardedValue {
	key := roleKeyNamed(name)
	switch {
	case key.guarded != nil:
		return key.guarded(g, below, l)
	case key.safe || isEmpty(l.keys[name]):
		return nil
	default:
		return l.wholeKey(name, cmp.Or(key.risk, "it could widen the role"))
	}
}

// posOf returns where the value of one of the layer's keys stands.
func (l *layer) posOf(key string) diag.Pos {
	return Source{Name: l.pos.File}.PosOf(l.keys[key])
}

func (l *layer) wholeKey(key, why string) []guardedValue {
	return []guardedValue{{pos: l.posOf(key), key: key, why: why}}
}

func (g *guard) undoneRetirement(_, l *layer) []guardedValue {
	if g.retiredByTop && l.retired != nil && !*l.retired {
		return l.wholeKey("retired", "false would bring back a role that "+g.file+" retires")
	}
	return nil
}

func (g *guard) followedSymlinks(_, l *layer) []guardedValue {
	if isTrue(l.followSymlinks) {
		return l.wholeKey("follow_symlinks", "a sync could then be led to write any file")
	}
	return nil
}

func (g *guard) checkoutInstructions(_, l *layer) []guardedValue {
	if isTrue(l.checkoutInstructions) {
		return l.wholeKey("checkout_instructions", "whoever wrote the checkout could then instruct the role")
	}
	return nil
}

func (g *guard) carveOuts(_, l *layer) (found []guardedValue) {
	const why = `a "!" rule takes paths back out of inherited denies`
	for _, deny := range l.deny {
		if deny.Value.CarvesOut() {
			found = append(found, guardedValue{pos: deny.Origin.Pos, key: "carve_outs", why: why})
		}
	}
	return found
}

func (g *guard) droppedLimits(below, l *layer) (found []guardedValue) {
	why := "it drops a limit that " + g.file + " gives"
	for _, except := range l.except {
		dropsLimit := except.Value.CarvesOut() && hasValue(below.allow, except.Value)
		for _, deny := range below.deny {
			if deny.Value == except.Value && deny.Origin.Pos.File == g.file {
				dropsLimit = true
			}
		}
		if dropsLimit {
			found = append(found, guardedValue{pos: except.Origin.Pos, key: "except", why: why})
		}
	}
	return found
}

func (g *guard) acceptedModes(_, l *layer) (found []guardedValue) {
	for _, a := range l.accept {
		if a.Code == policy.AgentMode {
			why := "to accept " + a.Code + " turns the guard on the mode off"
			found = append(found, guardedValue{pos: a.Pos, key: "accept", why: why})
		}
	}
	return found
}

func (g *guard) sandboxOpenings(below, l *layer) (found []guardedValue) {
	if l.confine.turnsOff() && (below.confine.on.Value || g.Confine) {
		const why = "false would take the sandbox away"
		found = append(found, guardedValue{pos: l.confine.on.Origin.Pos, key: "confine", why: why})
	}
	for _, item := range l.confine.items {
		if item.Value.Key.Opens() {
			key := confineKeyName(item.Value.Key)
			found = append(found, guardedValue{pos: item.Origin.Pos, key: key, why: "it opens the sandbox"})
		}
	}
	return found
}

func (g *guard) wideningSettings(below, l *layer) (found []guardedValue) {
	const why = "it could run a program or widen the role"
	for _, s := range l.settings {
		if change.AnyWidens(settingChanges(below.settings, s.Value)) {
			found = append(found, guardedValue{pos: s.Origin.Pos, key: settingKeyName(s.Value), why: why})
		}
	}
	if len(l.handlers) > 0 {
		const why = "a hook runs any program, and can allow any call"
		found = append(found, guardedValue{pos: l.posOf("settings"), key: "settings.hooks", why: why})
	}
	return found
}

// settingChanges returns what it does to lay s over some settings.
func settingChanges(below []policy.Entry[policy.Setting], s policy.Setting) []change.Change {
	after := layer{settings: slices.Clone(below)}
	after.addSetting(policy.Entry[policy.Setting]{Value: s})
	var states change.States
	states.OnDisk.Settings = policy.Values(below)
	states.Wanted.Settings = policy.Values(after.settings)
	return states.Changes()
}

// reportClosed reports the guarded values of l, which is a layer of s. Those of a profile of the
// top file are reported where the included file uses that profile.
func (res *resolver) reportClosed(s *stack, l *layer, closed []guardedValue) {
	top := res.require.file
	for _, v := range closed {
		if l.pos.File != top {
			res.problems.Add(v.pos, "under require an included file cannot set %s, since %s", v.key, v.why).
				Hintf("remove it, or ask for %s under require.teams_may_set in %s, which opens it to every team",
					v.key, top)
			continue
		}
		use := s.useLeadingTo(l)
		res.problem(use, "under require an included file cannot use the profile %s, which sets %s at %s",
			use.Value, v.key, v.pos).
			Hintf("remove it, or ask for use.%s under require.teams_may_set in %s, which opens it to every team",
				use.Value, top)
	}
}

// useLeadingTo returns the entry of use by which an included file brings in a layer of the top file.
func (s *stack) useLeadingTo(target *layer) *yaml.Node {
	for _, l := range s.layers {
		if l.pos.File == target.pos.File {
			continue
		}
		for _, use := range l.use {
			if used := s.profiles.layers[use.Value]; used != nil && s.reaches(used, target) {
				return use
			}
		}
	}
	return &yaml.Node{}
}

func (s *stack) reaches(from, target *layer) bool {
	below := s.stack()
	below.push(from, nil)
	return below.seen[target]
}
