package importer

import (
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"fleet/internal/diag"
	"fleet/internal/manifest"
	"fleet/internal/policy"
)

// underKey returns the entries that additions have for one list of confine. Only a block has room for the reasons.
func underKey(additions []Addition, key policy.ConfineKey) (added listItems) {
	for _, a := range additions {
		if a.Confine.Key == key {
			added.block = append(added.block, "- "+manifest.Scalar(a.Confine.Value)+" # "+a.Why)
			added.flow = append(added.flow, strconv.Quote(a.Confine.Value))
		}
	}
	return added
}

// insertConfine adds entries to one list under a role's confine, which may be missing or a plain true.
func (d *document) insertConfine(role *yaml.Node, name string, added listItems) ([]splice, error) {
	margin := marginOf(role)
	block := append([]string{name + ":"}, indent("  ", added.block)...)
	flow := name + ": [" + strings.Join(added.flow, ", ") + "]"
	key, value := member(role, "confine")
	switch {
	case key == nil && inLines(role):
		return d.linesAfter(role, margin, append([]string{"confine:"}, indent("  ", block)...)), nil
	case key == nil:
		return d.inBrackets(role, margin, []string{"confine: {" + flow + "}"}), nil
	case value.Kind == yaml.MappingNode && len(value.Content) > 0:
		return d.insertItems(value, name, added)
	case value.Kind == yaml.MappingNode:
		return d.inBrackets(value, margin+"  ", []string{flow}), nil
	case value.Kind == yaml.AliasNode || value.Anchor != "" || value.Style != 0:
		const message = "cannot add to this confine and keep its layout, so nothing was written"
		return nil, diag.At(d.src.PosOf(value), message).
			Hintf("write it with no anchor, alias or tag; or add the entries by hand")
	}
	word := splice{at: d.offset(value), replaces: len(value.Value)}
	// The word is meant to go, so it must not count as lost.
	value.Tag = "!!null"
	if !inLines(role) || value.Line != key.Line {
		word.text = " {" + flow + "}"
		return []splice{word}, nil
	}
	// The space before the word goes with it.
	word.at--
	word.replaces++
	return append([]splice{word}, d.linesAt(key.Line, indent(margin+"  ", block))...), nil
}

// withoutAdded returns a confinement less the entries of additions, and whether it had them all.
func withoutAdded(c *policy.Confinement, additions []Addition) (*policy.Confinement, bool) {
	for _, a := range additions {
		if a.isRule() {
			continue
		}
		if c == nil || !slices.Contains(c.Items, a.Confine) {
			return nil, false
		}
		isAdded := func(item policy.ConfineItem) bool { return item == a.Confine }
		c = &policy.Confinement{Items: slices.DeleteFunc(slices.Clone(c.Items), isAdded)}
	}
	return c, true
}
