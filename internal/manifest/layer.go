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

var expectKeys = []string{"allow", "deny"}

// ruleEntry is a rule with its reason and its origin.
type ruleEntry = policy.Entry[rule.Rule]

// layer is the defaults, a profile or a role as it is written, or several of those merged.
// A field with its zero value is not set.
type layer struct {
	// name is what fleet show calls the layer.
	name string
	// pos is where the layer starts.
	pos diag.Pos
	// keys holds the layer's values as they are written.
	keys map[string]*yaml.Node

	use         []*yaml.Node
	allow       []ruleEntry
	deny        []ruleEntry
	except      []ruleEntry
	directories []policy.Entry[string]
	message     *message
	vars        map[string]string
	settings    []policy.Entry[policy.Setting]
	handlers    []eventHandlers
	expect      []policy.Expectation
	accept      []policy.Acceptance
	confine     confineLayer
	limits      []limitEntry

	bundles              []bundleEntry
	servers              []serverEntry
	checkoutInstructions *bool
	// requireVerified comes from require, and is no key of a layer.
	requireVerified bool

	hosts          []string
	user           string
	configDir      string
	followSymlinks *bool
	retired        *bool
}

// layer reads the keys that every layer can have.
func (r *reader) layer(pos diag.Pos, fields map[string]*yaml.Node, name string) *layer {
	l := &layer{name: name, pos: pos, keys: fields}
	for _, key := range layerKeyTable {
		if n := fields[key.name]; n != nil {
			key.read(r, l, n)
		}
	}
	return l
}

// uses returns the entries of use that are names.
func (r *reader) uses(n *yaml.Node) []*yaml.Node {
	isMistake := func(item *yaml.Node) bool { return r.word(item, "a profile's name") == "" }
	return slices.DeleteFunc(r.list(n, "use"), isMistake)
}

func (r *reader) directories(n *yaml.Node, layerName string) []policy.Entry[string] {
	var entries []policy.Entry[string]
	for i, item := range r.list(n, "directories") {
		if i > MaxSettings {
			r.problem(item, "directories is over the limit of %d entries", MaxSettings).
				Hintf("name a folder that holds several")
			break
		}
		dir := r.word(item, "a directory")
		entries = append(entries, policy.Entry[string]{Value: dir, Origin: r.origin(item, layerName)})
	}
	return entries
}

func (r *reader) vars(n *yaml.Node) map[string]string {
	vars := map[string]string{}
	for _, p := range r.pairs(n, "vars") {
		vars[p.key.Value], _ = r.text(p.value, "the variable "+p.key.Value)
	}
	return vars
}

func (r *reader) acceptances(n *yaml.Node) []policy.Acceptance {
	var all []policy.Acceptance
	for _, p := range r.pairs(n, "accept, from a finding's code to your reason,") {
		reason := r.word(p.value, "the reason to accept "+p.key.Value)
		all = append(all, policy.Acceptance{Code: p.key.Value, Reason: reason, Pos: r.PosOf(p.key)})
	}
	return all
}

func (r *reader) expectations(n *yaml.Node) []policy.Expectation {
	var all []policy.Expectation
	fields := r.fields(n, "expect", expectKeys)
	verdicts := map[rule.Rule]string{}
	for _, verdict := range expectKeys {
		for _, call := range r.rules(fields[verdict], "expect."+verdict, "") {
			if other := verdicts[call.Value]; other != "" && other != verdict {
				r.problems.Add(call.Origin.Pos, "%s is expected to be both allowed and denied", call.Value).
					Hintf("keep one of the two")
			}
			verdicts[call.Value] = verdict
			all = append(all, policy.Expectation{
				Call:  call.Value.AsCall(),
				Allow: verdict == "allow",
				Pos:   call.Origin.Pos,
			})
		}
	}
	return all
}

func (r *reader) hosts(n *yaml.Node) []string {
	if isEmpty(n) {
		r.problem(n, "hosts is empty, which could mean every host or none").
			Hintf(`write ["*"] for every host, or set retired: true`)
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
	if strings.HasPrefix(n.Value, "~/") {
		return r.word(n, "config_dir")
	}
	return r.path(n, "config_dir")
}

// isTrue reports whether a flag is set, and set to true.
func isTrue(flag *bool) bool { return flag != nil && *flag }
