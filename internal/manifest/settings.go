package manifest

import (
	"encoding/json"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"fleet/internal/claude"
	"fleet/internal/jsonedit"
	"fleet/internal/policy"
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

// settings flattens a layer's settings into leaves, and takes its hooks apart.
func (r *reader) settings(n *yaml.Node, layer string) (leaves []policy.Entry[policy.Setting], handlers []eventHandlers) {
	var walk func(path []string, p pair)
	walk = func(path []string, p pair) {
		path = append(slices.Clip(path), p.key.Value)
		switch {
		case len(leaves) > MaxSettings, !r.maySet(path, p), !r.hasValidType(path, p.value):
		case path[0] == "hooks":
			handlers = r.hooks(p.value, layer)
		case p.value.Kind == yaml.MappingNode && len(p.value.Content) > 0:
			for _, child := range r.pairs(p.value, "settings") {
				walk(path, child)
			}
		case path[0] == "env" && len(path) == 2:
			// A variable is text, and as a JSON number 1.10 would reach a command as 1.1.
			text, _ := r.text(p.value, "env."+path[1])
			leaves = append(leaves, policy.Entry[policy.Setting]{policy.Setting{Path: path, Value: jsonedit.Encode(text)}, r.origin(p.key, layer)})
		default:
			leaves = append(leaves, policy.Entry[policy.Setting]{policy.Setting{Path: path, Value: r.json(p.value)}, r.origin(p.key, layer)})
		}
	}
	for _, p := range r.pairs(n, "settings") {
		walk(nil, p)
	}
	if len(leaves) > MaxSettings {
		r.problem(n, "settings is over the limit of %d keys", MaxSettings).Hintf("give it fewer; an alias counts as all that it stands for")
		return nil, nil
	}
	return leaves, handlers
}

func (r *reader) maySet(path []string, p pair) bool {
	key := strings.Join(path, ".")
	switch got := typeOf(p.value); {
	case ownedKeys[key] != "":
		r.problem(p.key, "settings cannot set %s", key).Hintf("%s", ownedKeys[key])
	case policy.IsLockKey(path):
		r.problem(p.key, "settings cannot set %s", key).Hintf("it is part of the lock, which fleet sets in every role; remove it")
	case path[0] == "env" && len(path) == 2 && p.value.Kind != yaml.ScalarNode:
		r.problem(p.value, "%s is %s, but must be %s", key, got, policy.Text).Hintf("put the value in quotes")
	default:
		return true
	}
	return false
}

// hasValidType reports a value that would make Claude Code drop the role's file.
func (r *reader) hasValidType(path []string, n *yaml.Node) bool {
	if path[0] == "env" && len(path) > 1 {
		// A variable is written as text, whatever it looks like.
		return true
	}
	// The keys of a map are checked one by one, so that each mistake has its own line.
	value := json.RawMessage("{}")
	if n.Kind != yaml.MappingNode {
		before := len(r.problems)
		value = r.json(n)
		if len(r.problems) > before {
			return false
		}
	}
	err := claude.CheckSetting(path, value)
	if err != nil {
		r.problem(n, "%s", err).Hintf("mend it: Claude Code drops a whole settings file for one such value")
	}
	return err == nil
}

func typeOf(n *yaml.Node) policy.Type {
	switch n.ShortTag() {
	case "!!map":
		return policy.Object
	case "!!seq":
		if slices.ContainsFunc(n.Content, func(item *yaml.Node) bool { return typeOf(follow(item)) != policy.Text }) {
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
			parts = append(parts, string(r.json(follow(item))))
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
			r.problem(n, "%s is not a number that JSON can hold", n.Value).Hintf("write it in plain decimal digits, or in quotes if it is text")
			return []byte("0")
		}
		return []byte(number)
	}
	text, _ := r.text(n, "this setting")
	return jsonedit.Encode(text)
}
