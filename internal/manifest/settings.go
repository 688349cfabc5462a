package manifest

import (
	"encoding/json"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"fleet/internal/claude"
	"fleet/internal/diag"
	"fleet/internal/jsonedit"
	"fleet/internal/policy"
	"fleet/internal/yamlalias"
)

// MaxSettings is the most keys under settings, hooks of one event or directories that a role may have.
const MaxSettings = 1000

// ownedKeys holds the hint for each list that settings may not set.
var ownedKeys = map[string]string{
	"permissions.allow":                 "write these rules under allow",
	"permissions.deny":                  "write these rules under deny",
	"permissions.additionalDirectories": "write these under directories",
	"permissions.ask":                   misplaced["ask"],
}

// readSettings flattens the settings of l into leaves, and takes its hooks apart.
func (r *reader) readSettings(l *layer, n *yaml.Node) {
	for _, p := range r.pairs(n, "settings") {
		r.readSetting(l, nil, p)
	}
	if len(l.settings) > MaxSettings {
		r.problem(n, "settings is over the limit of %d keys", MaxSettings).
			Hintf("give it fewer; an alias counts as all that it stands for")
		l.settings = nil
		l.handlers = nil
	}
}

// readSetting adds to l the leaves at and below p, which is an entry of the map at parent.
func (r *reader) readSetting(l *layer, parent []string, p pair) {
	path := append(slices.Clip(parent), p.key.Value)
	if len(l.settings) > MaxSettings || !r.maySet(path, p) {
		return
	}
	addLeaf := func(value json.RawMessage) {
		setting := policy.Setting{Path: path, Value: value}
		l.settings = append(l.settings, policy.Entry[policy.Setting]{Value: setting, Origin: r.origin(p.key, l.name)})
	}
	if isVariable(path) {
		// A variable is text, and as a JSON number 1.10 would reach a command as 1.1.
		text, _ := r.text(p.value, "env."+path[1])
		addLeaf(jsonedit.Encode(text))
		return
	}
	value, ok := r.shallowJSON(p.value)
	if !ok {
		return
	}
	switch err := claude.CheckSetting(path, value); {
	case len(path) == 1 && path[0] == "mcpServers":
		r.refuseSetting(diag.At(r.PosOf(p.key), "Claude Code ignores mcpServers in settings; use the key servers").
			Hintf("write each beside settings, under servers, as NAME: {command: [PROGRAM, ARGUMENT]}"))
	case err != nil:
		r.refuseSetting(diag.At(r.PosOf(p.value), "%s", err).Hintf(invalidSettingHint))
		addLeaf(value)
	case path[0] == "hooks":
		l.handlers = r.hooks(p.value, l.name)
	case p.value.Kind == yaml.MappingNode && len(p.value.Content) > 0:
		for _, child := range r.pairs(p.value, "settings") {
			r.readSetting(l, path, child)
		}
	default:
		addLeaf(value)
	}
}

func isVariable(path []string) bool { return len(path) == 2 && path[0] == "env" }

func (r *reader) maySet(path []string, p pair) bool {
	key := strings.Join(path, ".")
	switch got := typeOf(p.value); {
	case ownedKeys[key] != "":
		r.problem(p.key, "settings cannot set %s", key).Hintf("%s", ownedKeys[key])
	case policy.IsLockKey(path):
		r.problem(p.key, "settings cannot set %s", key).
			Hintf("it is part of the lock, which fleet sets in every role; remove it")
	case isVariable(path) && p.value.Kind != yaml.ScalarNode:
		r.problem(p.value, "%s is %s, but must be %s", key, got, policy.Text).Hintf("put the value in quotes")
	default:
		return true
	}
	return false
}

// shallowJSON converts a value, and reports whether it had no mistake. It gives {} for any map, whose
// keys are checked one by one so that each mistake has its own line.
func (r *reader) shallowJSON(n *yaml.Node) (json.RawMessage, bool) {
	if n.Kind == yaml.MappingNode {
		return json.RawMessage("{}"), true
	}
	before := len(r.problems)
	value := r.json(n)
	return value, len(r.problems) == before
}

func typeOf(n *yaml.Node) policy.Type {
	switch n.ShortTag() {
	case "!!map":
		return policy.Object
	case "!!seq":
		isNotText := func(item *yaml.Node) bool { return typeOf(yamlalias.Follow(item)) != policy.Text }
		if slices.ContainsFunc(n.Content, isNotText) {
			return policy.List
		}
		return policy.TextList
	case "!!int", "!!float":
		return policy.Number
	case "!!bool":
		return policy.Bool
	case "!!null":
		return policy.Null
	}
	return policy.Text
}

// json converts a value, keeping the order of keys and the digits of numbers.
func (r *reader) json(n *yaml.Node) json.RawMessage {
	var parts []string
	switch n.Kind {
	case yaml.MappingNode:
		for _, p := range r.pairs(n, "settings") {
			parts = append(parts, string(jsonedit.Encode(p.key.Value))+":"+string(r.json(p.value)))
		}
		return []byte("{" + strings.Join(parts, ",") + "}")
	case yaml.SequenceNode:
		for _, item := range n.Content {
			parts = append(parts, string(r.json(yamlalias.Follow(item))))
		}
		return []byte("[" + strings.Join(parts, ",") + "]")
	default:
		return r.scalarJSON(n)
	}
}

func (r *reader) scalarJSON(n *yaml.Node) json.RawMessage {
	switch t := typeOf(n); {
	case t == policy.Null && n.Value != "":
		return []byte("null")
	case t == policy.Bool:
		return jsonedit.Encode(strings.EqualFold(n.Value, "true"))
	case t == policy.Number:
		var number json.Number
		if err := json.Unmarshal([]byte(n.Value), &number); err != nil || string(number) != n.Value {
			r.problem(n, "%s is not a number that JSON can hold", n.Value).
				Hintf("write it in plain decimal digits, or in quotes if it is text")
			return []byte("0")
		}
		return []byte(number)
	}
	text, _ := r.text(n, "this setting")
	return jsonedit.Encode(text)
}
