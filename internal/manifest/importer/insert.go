package importer

import (
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"fleet/internal/diag"
	"fleet/internal/manifest"
	"fleet/internal/rule/lazyregexp"
)

// addTo sets the result's text. It inserts lines, where writing the YAML out again
// would lose the operator's blank lines, quotes and wrapping.
func (res *Result) addTo(im Import, existing *manifest.Manifest, text []byte) error {
	src := im.Source
	doc, err := parseDocument(src, string(text))
	if err != nil {
		return err
	}
	taken := names{}
	for _, name := range existing.Profiles {
		taken[strings.ToLower(name)] = true
	}
	res.Profiles = share(res.Roles, taken)

	var roles, profiles []string
	for _, r := range res.Roles {
		roles = append(roles, r.lines(src)...)
	}
	for _, p := range res.Profiles {
		profiles = append(profiles, p.lines()...)
	}
	if doc, err = doc.add("roles", roles); err == nil && len(profiles) > 0 {
		doc, err = doc.add("profiles", profiles)
	}
	if err != nil {
		return err
	}
	res.Text = []byte(strings.Join(doc.lines, ""))
	_, err = im.Parse(res.Text)
	return err
}

// document is a manifest's lines and its tree.
type document struct {
	src   manifest.Source
	lines lines
	root  *yaml.Node
}

func parseDocument(src manifest.Source, text string) (*document, error) {
	if !utf8.ValidString(text) {
		const message = "cannot add to a manifest that is not UTF-8, so nothing was imported"
		return nil, diag.At(diag.Pos{File: src.Name}, message).Hintf("save it as UTF-8")
	}
	root, err := src.Tree([]byte(text))
	return &document{src: src, lines: linesOf(text), root: root}, err
}

// section returns a top-level key, its value, and the number of lines up to its end.
func (d *document) section(name string) (key, value *yaml.Node, end int) {
	end = len(d.lines)
	for entry := range slices.Chunk(d.root.Content, 2) {
		if key != nil {
			end = entry[0].Line - 1
			break
		}
		if entry[0].Value == name {
			key = entry[0]
			value = entry[1]
		}
	}
	// Comments at the margin introduce what follows.
	for key != nil && end > key.Line && betweenSections().MatchString(d.lines[end-1]) {
		end--
	}
	return key, value, end
}

var (
	betweenSections = lazyregexp.New(`^(#|---|\.\.\.|\s*$)`)
	emptyValue      = lazyregexp.New(`^([^:]*:)[ \t]*(\[ *\]|\{ *\}|null|~)`)
)

// add returns the document with entries at the end of a section.
func (d *document) add(name string, entries []string) (*document, error) {
	key, value, at := d.section(name)
	if !inLines(d.root) || (key != nil && !takesLines(value)) {
		return nil, d.cannotAdd(name)
	}
	if merge, _, _ := d.section("<<"); key == nil && merge != nil {
		const message = "a new %s key would override the one that << may bring in, so nothing was imported"
		return nil, diag.At(d.src.PosOf(merge), message, name).
			Hintf("write %s at the top level itself", name)
	}
	margin := strings.Repeat(" ", d.root.Content[0].Column-1)
	switch {
	case key == nil && name == "roles":
		_, _, at = d.section(d.root.Content[len(d.root.Content)-2].Value)
		entries = slices.Concat([]string{"", margin + name + ":"}, indent(margin+"  ", entries))
	case key == nil:
		// Profiles go above the roles that use them.
		roles, _, _ := d.section("roles")
		for at = roles.Line - 1; at > 0 && strings.HasPrefix(d.lines[at-1], "#"); {
			at--
		}
		entries = slices.Concat([]string{margin + name + ":"}, indent(margin+"  ", entries), []string{""})
	case len(value.Content) == 0:
		d.lines[key.Line-1] = emptyValue().ReplaceAllString(d.lines[key.Line-1], "$1")
		entries = indent(margin+"  ", entries)
	default:
		entries = indent(d.indentAfter(key.Line), entries)
	}
	added, err := parseDocument(d.src, d.lines.inserted(at, entries))
	if err != nil {
		return nil, d.cannotAdd(name)
	}
	if changed := firstLost(texts(d.root), texts(added.root)); changed != nil {
		return nil, diag.At(d.src.PosOf(changed), "adding to %s would change this text, so nothing was imported", name).
			Hintf("indent all its lines, end it with a line break, or write it on one line")
	}
	return added, nil
}

// texts returns the keys and values below n, in order. Empty ones are left out,
// since they are what is filled.
func texts(n *yaml.Node) (all []*yaml.Node) {
	if n.Kind == yaml.ScalarNode && n.ShortTag() != "!!null" {
		return []*yaml.Node{n}
	}
	for _, child := range n.Content {
		all = append(all, texts(child)...)
	}
	return all
}

// firstLost returns the first text of before that does not come in its turn in after.
func firstLost(before, after []*yaml.Node) *yaml.Node {
	for _, old := range before {
		i := slices.IndexFunc(after, func(n *yaml.Node) bool { return n.Value == old.Value })
		if i < 0 {
			return old
		}
		after = after[i+1:]
	}
	return nil
}

// takesLines reports whether lines can be added below n, since it is empty or has its entries in lines.
func takesLines(n *yaml.Node) bool {
	return inLines(n) || (n.Kind != yaml.AliasNode && len(n.Content) == 0)
}

// inLines reports whether n has entries, and they stand one below another.
func inLines(n *yaml.Node) bool { return len(n.Content) > 0 && n.Style&yaml.FlowStyle == 0 }

func (d *document) cannotAdd(name string) error {
	return diag.At(diag.Pos{File: d.src.Name}, "cannot add to %s and keep its layout, so nothing was imported", name).
		Hintf("write %s with one entry below another, not in brackets", name)
}

// indentAfter returns the indentation of the first entry below a line.
func (d *document) indentAfter(line int) string {
	for _, text := range d.lines[min(line, len(d.lines)):] {
		if trimmed := strings.TrimSpace(text); trimmed != "" && !strings.HasPrefix(trimmed, "#") {
			return text[:len(text)-len(strings.TrimLeft(text, " "))]
		}
	}
	return ""
}
