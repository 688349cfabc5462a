package manifest

import (
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"fleet/internal/diag"
	"fleet/internal/policy"
	"fleet/internal/rule"
)

var (
	layerKeys = []string{
		"use", "allow", "deny", "except", "directories", "message", "vars", "settings",
		"expect", "accept", "hosts", "user", "config_dir", "follow_symlinks", "retired", "confine",
	}
	roleKeys   = slices.Concat([]string{"name", "dir"}, layerKeys)
	expectKeys = []string{"allow", "deny"}
)

// layer is defaults, a profile or a role, as written. A zero field is not set.
type layer struct {
	// pos is where the layer starts, and keys holds its values as they are written.
	pos  diag.Pos
	keys map[string]*yaml.Node

	use                 []*yaml.Node
	allow, deny, except []policy.Entry[rule.Rule]
	directories         []policy.Entry[string]
	message             *message
	vars                map[string]string
	settings            []policy.Entry[policy.Setting]
	handlers            []eventHandlers
	expect              []policy.Expectation
	accept              []policy.Acceptance
	confine             confineLayer

	hosts                   []string
	user, configDir         string
	followSymlinks, retired *bool
}

// layer reads the keys that every layer can have; name is what fleet show calls it.
func (r *reader) layer(pos diag.Pos, f map[string]*yaml.Node, name string) *layer {
	l := &layer{
		pos: pos, keys: f,
		use:            r.list(f["use"], "use"),
		allow:          r.rules(f["allow"], "allow", name),
		deny:           r.rules(f["deny"], "deny", name),
		except:         r.rules(f["except"], "except", name),
		message:        r.message(f["message"]),
		expect:         r.expectations(f["expect"]),
		hosts:          r.hosts(f["hosts"]),
		user:           r.word(f["user"], "user"),
		configDir:      r.configDir(f["config_dir"]),
		followSymlinks: r.flag(f["follow_symlinks"], "follow_symlinks"),
		retired:        r.flag(f["retired"], "retired"),
		confine:        r.confine(f["confine"], name),
	}
	l.use = slices.DeleteFunc(l.use, func(n *yaml.Node) bool { return r.word(n, "a profile's name") == "" })
	l.settings, l.handlers = r.settings(f["settings"], name)
	for i, n := range r.list(f["directories"], "directories") {
		if i > MaxSettings {
			r.problem(n, "directories is over the limit of %d entries", MaxSettings).Hintf("name a folder that holds several")
			break
		}
		l.directories = append(l.directories, policy.Entry[string]{r.word(n, "a directory"), r.origin(n, name)})
	}
	for _, p := range r.pairs(f["vars"], "vars") {
		if l.vars == nil {
			l.vars = map[string]string{}
		}
		l.vars[p.key.Value], _ = r.text(p.value, "the variable "+p.key.Value)
	}
	for _, p := range r.pairs(f["accept"], "accept, from a finding's code to your reason,") {
		reason := r.word(p.value, "the reason to accept "+p.key.Value)
		l.accept = append(l.accept, policy.Acceptance{Code: p.key.Value, Reason: reason, Pos: r.PosOf(p.key)})
	}
	return l
}

func (r *reader) expectations(n *yaml.Node) []policy.Expectation {
	var all []policy.Expectation
	f := r.fields(n, "expect", expectKeys)
	verdicts := map[rule.Rule]string{}
	for _, verdict := range expectKeys {
		for _, call := range r.rules(f[verdict], "expect."+verdict, "") {
			if other := verdicts[call.Value]; other != "" && other != verdict {
				r.problems.Add(call.Origin.Pos, "%s is expected to be both allowed and denied", call.Value).Hintf("keep one of the two")
			}
			verdicts[call.Value] = verdict
			all = append(all, policy.Expectation{Call: call.Value.AsCall(), Allow: verdict == "allow", Pos: call.Origin.Pos})
		}
	}
	return all
}

func (r *reader) hosts(n *yaml.Node) []string {
	if n != nil && (isNull(n) || n.Kind == yaml.SequenceNode && len(n.Content) == 0) {
		r.problem(n, "hosts is empty, which could mean every host or none").Hintf(`write ["*"] for every host, or set retired: true`)
	}
	var globs []string
	for _, item := range r.list(n, "hosts") {
		glob := r.word(item, "a host")
		if _, err := path.Match(glob, ""); err != nil {
			r.problem(item, "%q is not a host name or a glob", glob).Hintf("close the [, or escape it with a backslash")
		}
		globs = append(globs, glob)
	}
	return globs
}

// configDir leaves ~/ as it is, since that is the home of the role's user.
func (r *reader) configDir(n *yaml.Node) string {
	if n != nil && strings.HasPrefix(n.Value, "~/") {
		return r.word(n, "config_dir")
	}
	return r.path(n, "config_dir")
}
