package manifest

import (
	"cmp"
	"maps"
	"slices"

	"go.yaml.in/yaml/v4"

	"fleet/internal/distinct"
	"fleet/internal/policy"
)

// This file lists the keys of the manifest. A test holds the JSON schema to these lists.

// topKeys are the keys of the top file, and teamKeys are those that an included file may have too.
// To add one, list it here and read it in [reader.readTop].
var (
	topKeys = []string{
		"version", "options", "include", "require", "forbid", "secrets", "actions", "defaults", "profiles", "roles",
	}
	teamKeys = []string{"version", "profiles", "roles"}
)

// layerKeys are the keys of the defaults and of a profile. A role has its name and its folder besides.
var (
	layerKeys = layerKeyNames()
	roleKeys  = slices.Concat([]string{"name", "dir"}, layerKeys)
)

// layerKey says how one key of a layer is read, merged and guarded.
//
// To add a key, give [layer] a field and layerKeyTable a row, and copy the field to the role in
// [layer.fill]. If the key can widen a role, also take it back in [Manifest.narrow].
// A test of package plan then asks for an edit of the key, and requires that fleet diff shows it.
type layerKey struct {
	name string
	// read stores the key's value in l. It is not called for a key that the layer lacks.
	read func(r *reader, l *layer, n *yaml.Node)
	// merge lays the value of upper over that of merged. It is nil for a key that is not inherited.
	merge func(merged, upper *layer)

	// The other fields say what an included file may do under require. If none of them is set, it
	// may not have the key at all, so a new key is closed to teams until its row says otherwise.

	// safe means that teams_may_set has no name for the key, since a team can always have it.
	safe bool
	// guarded returns the values of the key in l that could widen a role.
	guarded func(g *guard, below, l *layer) []guardedValue
	// risk completes the message for a key that is guarded whatever its value.
	risk string
}

var layerKeyTable = []layerKey{
	{
		name: "use",
		read: func(r *reader, l *layer, n *yaml.Node) { l.use = r.uses(n) },
		safe: true, // Each profile is guarded like the role itself.
	},
	{
		name:  "allow",
		read:  func(r *reader, l *layer, n *yaml.Node) { l.allow = r.rules(n, "allow", l.name) },
		merge: func(merged, upper *layer) { merged.allow = append(merged.allow, upper.allow...) },
		safe:  true, // The ceiling judges each rule.
	},
	{
		name:    "deny",
		read:    func(r *reader, l *layer, n *yaml.Node) { l.deny = r.rules(n, "deny", l.name) },
		merge:   func(merged, upper *layer) { merged.deny = append(merged.deny, upper.deny...) },
		safe:    true,
		guarded: (*guard).carveOuts,
	},
	{
		name:    "except",
		read:    func(r *reader, l *layer, n *yaml.Node) { l.except = r.rules(n, "except", l.name) },
		guarded: (*guard).droppedLimits,
	},
	{
		name: "directories",
		read: func(r *reader, l *layer, n *yaml.Node) { l.directories = r.directories(n, l.name) },
		merge: func(merged, upper *layer) {
			merged.directories = distinct.AppendBy(merged.directories, entryValue, upper.directories...)
		},
		risk: "the role could read those folders with no rule",
	},
	{
		name:  "message",
		read:  func(r *reader, l *layer, n *yaml.Node) { l.message = r.message(n) },
		merge: func(merged, upper *layer) { merged.message = cmp.Or(upper.message, merged.message) },
		safe:  true,
	},
	{
		name:  "vars",
		read:  func(r *reader, l *layer, n *yaml.Node) { l.vars = r.vars(n) },
		merge: func(merged, upper *layer) { maps.Copy(merged.vars, upper.vars) },
		safe:  true, // A var that an action uses is guarded once the role's actions are known.
	},
	{
		name:    "settings",
		read:    (*reader).readSettings,
		merge:   (*layer).addSettings,
		guarded: (*guard).wideningSettings,
	},
	{
		name: "expect",
		read: func(r *reader, l *layer, n *yaml.Node) { l.expect = r.expectations(n) },
		merge: func(merged, upper *layer) {
			call := func(e policy.Expectation) string { return e.Call.String() }
			merged.expect = override(merged.expect, upper.expect, call)
		},
		safe: true,
	},
	{
		name: "accept",
		read: func(r *reader, l *layer, n *yaml.Node) { l.accept = r.acceptances(n) },
		merge: func(merged, upper *layer) {
			code := func(a policy.Acceptance) string { return a.Code }
			merged.accept = override(merged.accept, upper.accept, code)
		},
		guarded: (*guard).acceptedModes,
	},
	{
		name: "hosts",
		read: func(r *reader, l *layer, n *yaml.Node) { l.hosts = r.hosts(n) },
		merge: func(merged, upper *layer) {
			if upper.hosts != nil {
				merged.hosts = upper.hosts
			}
		},
		safe: true,
	},
	{
		name:  "user",
		read:  func(r *reader, l *layer, n *yaml.Node) { l.user = r.word(n, "user") },
		merge: func(merged, upper *layer) { merged.user = cmp.Or(upper.user, merged.user) },
		risk:  "a sync that runs as root would act for that user",
	},
	{
		name:  "config_dir",
		read:  func(r *reader, l *layer, n *yaml.Node) { l.configDir = r.configDir(n) },
		merge: func(merged, upper *layer) { merged.configDir = cmp.Or(upper.configDir, merged.configDir) },
		risk:  "the settings there would widen the role",
	},
	{
		name: "follow_symlinks",
		read: func(r *reader, l *layer, n *yaml.Node) { l.followSymlinks = r.flag(n, "follow_symlinks") },
		merge: func(merged, upper *layer) {
			merged.followSymlinks = cmp.Or(upper.followSymlinks, merged.followSymlinks)
		},
		guarded: (*guard).followedSymlinks,
	},
	{
		name:    "retired",
		read:    func(r *reader, l *layer, n *yaml.Node) { l.retired = r.flag(n, "retired") },
		merge:   func(merged, upper *layer) { merged.retired = cmp.Or(upper.retired, merged.retired) },
		guarded: (*guard).undoneRetirement,
	},
	{
		name:    "confine",
		read:    func(r *reader, l *layer, n *yaml.Node) { l.confine = r.confine(n, l.name) },
		merge:   func(merged, upper *layer) { merged.confine.add(upper.confine) },
		guarded: (*guard).sandboxOpenings,
	},
	bundleRow(policy.Instructions),
	bundleRow(policy.Skill),
	bundleRow(policy.Agent),
	bundleRow(policy.Command),
	{
		name:    "servers",
		read:    func(r *reader, l *layer, n *yaml.Node) { l.servers = r.servers(n, l.name) },
		merge:   (*layer).addServers,
		guarded: (*guard).addedServers,
	},
	{
		name: "checkout_instructions",
		read: func(r *reader, l *layer, n *yaml.Node) { l.checkoutInstructions = r.flag(n, "checkout_instructions") },
		merge: func(merged, upper *layer) {
			merged.checkoutInstructions = cmp.Or(upper.checkoutInstructions, merged.checkoutInstructions)
		},
		guarded: (*guard).checkoutInstructions,
	},
	{
		name:    "limits",
		read:    func(r *reader, l *layer, n *yaml.Node) { l.limits = r.limits(n, l.name) },
		merge:   (*layer).addLimits,
		guarded: (*guard).raisedLimits,
	},
}

// roleOnlyKeys says how the keys that only a role has are guarded. [resolver.role] reads them.
var roleOnlyKeys = []layerKey{
	{name: "name", safe: true},
	{name: "dir", risk: "a sync could then write to any folder, and the role could read it"},
}

func layerKeyNames() []string {
	names := make([]string, len(layerKeyTable))
	for i, key := range layerKeyTable {
		names[i] = key.name
	}
	return names
}

// roleKeyNamed returns the row for a key of a role. A key with no row is guarded.
func roleKeyNamed(name string) layerKey {
	for _, table := range [][]layerKey{roleOnlyKeys, layerKeyTable} {
		for _, key := range table {
			if key.name == name {
				return key
			}
		}
	}
	return layerKey{name: name}
}
