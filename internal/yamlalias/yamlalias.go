// Package yamlalias resolves the aliases in a tree of YAML nodes.
package yamlalias

import "go.yaml.in/yaml/v4"

// Follow returns the node that an alias stands for. It returns any other node, or nil, as it is.
func Follow(n *yaml.Node) *yaml.Node {
	if n != nil && n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}
