package importer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"fleet/internal/diag"
	"fleet/internal/manifest"
	"fleet/internal/policy"
	"fleet/internal/rule"
	"fleet/internal/yamlalias"
)

// Addition is a rule to add to one of a role's lists, or else an entry to add under its confine, with the reason.
type Addition struct {
	List    rule.List
	Rule    rule.Rule
	Confine policy.ConfineItem
	Why     string
}

func (a Addition) isRule() bool { return a.Confine == policy.ConfineItem{} }

// AddRules returns the text of one file of a manifest, with additions at the end of
// the lists of the roles named. It only inserts, except that it replaces a null, or the
// true of confine. An anchor can carry the edit further, so [OnlyGained] must check the result.
func AddRules(src manifest.Source, text []byte, byRole map[string][]Addition) ([]byte, error) {
	var steps []roleEdit
	for _, list := range []rule.List{rule.Allow, rule.Deny} {
		steps = append(steps, func(d *document, role *yaml.Node, additions []Addition) ([]splice, error) {
			rules := inList(additions, list)
			if len(rules) == 0 {
				return nil, nil
			}
			return d.insertItems(role, list.String(), listItems{block: blockItems(rules), flow: flowItems(rules)})
		})
	}
	for _, key := range policy.ConfineKeys {
		steps = append(steps, func(d *document, role *yaml.Node, additions []Addition) ([]splice, error) {
			added := underKey(additions, key)
			if len(added.flow) == 0 {
				return nil, nil
			}
			return d.insertConfine(role, string(key), added)
		})
	}
	for _, step := range steps {
		var err error
		if text, err = editRoles(src, text, byRole, step); err != nil {
			return nil, err
		}
	}
	return text, nil
}

// roleEdit returns the splices that give a role its additions to one list.
type roleEdit func(d *document, role *yaml.Node, additions []Addition) ([]splice, error)

// listItems holds the new entries of a list, as the lines of a block and as items in brackets.
type listItems struct {
	block, flow []string
}

// inList returns the additions to one list.
func inList(additions []Addition, list rule.List) []Addition {
	return slices.DeleteFunc(slices.Clone(additions), func(a Addition) bool { return !a.isRule() || a.List != list })
}

func editRoles(src manifest.Source, text []byte, byRole map[string][]Addition, edit roleEdit) ([]byte, error) {
	doc, err := parseDocument(src, string(text))
	if err != nil {
		return nil, err
	}
	var edits []splice
	for _, role := range valueUnder(doc.root, "roles").Content {
		role = yamlalias.Follow(role)
		name := valueUnder(role, "name").Value
		splices, err := edit(doc, role, byRole[name])
		if err != nil {
			return nil, err
		}
		edits = append(edits, splices...)
	}
	if len(edits) == 0 {
		return text, nil
	}
	slices.SortStableFunc(edits, func(a, b splice) int { return cmp.Compare(a.at, b.at) })
	var out []byte
	done := 0
	for _, edit := range edits {
		out = append(out, text[min(done, edit.at):edit.at]...)
		out = append(out, edit.text...)
		done = edit.at + edit.replaces
	}
	out = append(out, text[done:]...)

	added, err := parseDocument(src, string(out))
	if err != nil || firstLost(texts(doc.root), texts(added.root)) != nil {
		const message = "cannot add the rules and keep the file's layout, so nothing was written"
		return nil, diag.At(diag.Pos{File: src.Name}, message).Hintf(byHandHint)
	}
	return out, nil
}

const byHandHint = "give the role allow and deny lists of its own, one rule below another, " +
	"and share rules through a profile; or add the rules by hand"

// OnlyGained fails unless the roles after an edit are those before it, with
// exactly the given rules added.
func OnlyGained(before, after []*policy.Role, byRole map[string][]Addition) error {
	for i, old := range before {
		want := old.Policy
		want.Allow = slices.Clone(want.Allow)
		for _, allow := range inList(byRole[old.Name], rule.Allow) {
			want.Allow = append(want.Allow, allow.Rule)
		}
		isSameRole := len(after) == len(before) && after[i].Name == old.Name
		if !isSameRole || !equalWithAdded(want, byRole[old.Name], after[i].Policy) {
			const message = "role %s shares its rules through a YAML anchor and would not end up as meant, " +
				"so nothing was written"
			return diag.At(old.Pos, message, old.Name).Hintf(byHandHint)
		}
	}
	return nil
}

// equalWithAdded reports whether got is want with the denies and the entries of confine that additions hold.
// They need not stand last, since what the manifest forbids and requires follows a role's own.
func equalWithAdded(want policy.Policy, additions []Addition, got policy.Policy) bool {
	confinement, hasAll := withoutAdded(got.Confine, additions)
	if !hasAll {
		return false
	}
	got.Confine = confinement
	got.Deny = slices.Clone(got.Deny)
	for _, deny := range inList(additions, rule.Deny) {
		at := slices.Index(got.Deny, deny.Rule)
		if at < 0 {
			return false
		}
		got.Deny = slices.Delete(got.Deny, at, at+1)
	}
	return got.Equal(want)
}

// splice puts text at an offset, in the place of some bytes.
type splice struct {
	at, replaces int
	text         string
}

// marginOf returns the indentation of the keys of a map that is not empty.
func marginOf(n *yaml.Node) string { return strings.Repeat(" ", n.Content[0].Column-1) }

// insertItems adds entries to the list that the map parent has under name.
func (d *document) insertItems(parent *yaml.Node, name string, added listItems) ([]splice, error) {
	margin := marginOf(parent)
	key, list := member(parent, name)
	switch {
	case key == nil && inLines(parent):
		return d.linesAfter(parent, margin, append([]string{name + ":"}, indent("  ", added.block)...)), nil
	case key == nil:
		items := strings.Join(added.flow, ","+d.newline()+margin+"  ")
		return d.inBrackets(parent, margin, []string{name + ": [" + items + "]"}), nil
	case list.Kind == yaml.AliasNode:
		return nil, diag.At(d.src.PosOf(list),
			"this %s list is an alias, and adding to it would change its anchor too, so nothing was written", name).
			Hintf(byHandHint)
	case inLines(list):
		return d.linesAfter(list, d.indentAfter(key.Line), added.block), nil
	case list.Kind == yaml.SequenceNode:
		return d.inBrackets(list, margin+"  ", added.flow), nil
	case list.Value == "" && inLines(parent):
		return d.linesAt(key.Line, indent(margin+"  ", added.block)), nil
	}
	text := "[" + strings.Join(added.flow, ","+d.newline()+margin+"  ") + "]"
	return []splice{{at: d.offset(list), replaces: len(list.Value), text: text}}, nil
}

func blockItems(additions []Addition) (items []string) {
	for _, added := range additions {
		items = append(items, "- rule: "+manifest.Scalar(added.Rule.String()), "  why: "+manifest.Scalar(added.Why))
	}
	return items
}

// flowItems quotes all text, since commas and brackets end a plain scalar there.
func flowItems(additions []Addition) (items []string) {
	for _, added := range additions {
		items = append(items, fmt.Sprintf("{rule: %q, why: %q}", added.Rule.String(), added.Why))
	}
	return items
}

// linesAfter adds entries at the end of a block list or map, whose own stand at margin.
func (d *document) linesAfter(n *yaml.Node, margin string, entries []string) []splice {
	last := n
	for len(last.Content) > 0 {
		last = last.Content[len(last.Content)-1]
	}
	// The last value goes on for as long as lines are indented further, or close its brackets.
	end := last.Line
	for i := end; i < len(d.lines); i++ {
		text := strings.TrimSpace(d.lines[i])
		if text != "" && (strings.HasPrefix(d.lines[i], margin+" ") || text[0] == ']' || text[0] == '}') {
			end = i + 1
		} else if text != "" && text[0] != '#' {
			break
		}
	}
	return d.linesAt(min(end, len(d.lines)), indent(margin, entries))
}

// linesAt adds entries after the first count lines.
func (d *document) linesAt(count int, entries []string) []splice {
	text := strings.Join(entries, d.newline()) + d.newline()
	if !lineEnd().MatchString(d.lines[count-1]) {
		text = d.newline() + text
	}
	return []splice{{at: d.lines.size(count), text: text}}
}

// inBrackets adds entries at the end of a flow list or map, each on a line of its own.
func (d *document) inBrackets(n *yaml.Node, margin string, entries []string) []splice {
	start := d.offset(n)
	rest := strings.Join(d.lines, "")[start:]
	last, closing := flowEnd(rest)
	var edits []splice
	if !strings.ContainsRune("[{,", rune(rest[last])) {
		edits = append(edits, splice{at: start + last + 1, text: ","})
	}
	// A comment after the last entry stays on that entry's line.
	at := len(strings.TrimRight(rest[:closing], " \t\r\n"))
	lineStart := d.newline() + margin
	return append(edits, splice{at: start + at, text: lineStart + strings.Join(entries, ","+lineStart)})
}

// flowEnd returns the offsets of the bracket that closes the first one in text,
// and of the last byte before it that is neither space nor comment.
func flowEnd(text string) (last, closing int) {
	depth := 0
	for i := strings.IndexAny(text, "[{"); i >= 0 && i < len(text); i++ {
		switch c := text[i]; {
		case c == ' ' || c == '\t' || c == '\r' || c == '\n':
			continue
		case c == '#' && last < i-1:
			i += max(strings.IndexAny(text[i:], "\r\n"), 0)
			continue
		case (c == '"' || c == '\'') && strings.ContainsRune("[{,:", rune(text[last])):
			i = quoteEnd(text, i)
		case c == '[' || c == '{':
			depth++
		case c == ']' || c == '}':
			if depth--; depth == 0 {
				return last, i
			}
		}
		last = i
	}
	return last, len(text)
}

// quoteEnd returns the offset of the quote that closes the one at start.
func quoteEnd(text string, start int) int {
	quote := text[start]
	for i := start + 1; i < len(text); i++ {
		switch {
		case quote == '"' && text[i] == '\\', quote == '\'' && strings.HasPrefix(text[i:], "''"):
			i++
		case text[i] == quote:
			return i
		}
	}
	return len(text) - 1
}

// offset returns where n starts in the text. YAML counts columns in characters, and leaves a byte order mark out.
func (d *document) offset(n *yaml.Node) int {
	line := []rune(strings.TrimPrefix(d.lines[n.Line-1], "\uFEFF"))
	return d.lines.size(n.Line) - len(string(line[min(n.Column-1, len(line)):]))
}

// size returns the length in bytes of the first count lines.
func (l lines) size(count int) (size int) {
	for _, line := range l[:count] {
		size += len(line)
	}
	return size
}

// newline returns the line end that the document uses.
func (d *document) newline() string {
	if end := lineEnd().FindString(d.lines[0]); strings.HasPrefix(end, "\r") {
		return end
	}
	return "\n"
}

// valueUnder returns the value of a key of the map n, through an alias too, or an empty node if there is none.
func valueUnder(n *yaml.Node, name string) *yaml.Node {
	_, value := member(n, name)
	return cmp.Or(yamlalias.Follow(value), &yaml.Node{})
}

// member returns a key that stands in the map n itself, and its value.
func member(n *yaml.Node, name string) (key, value *yaml.Node) {
	for entry := range slices.Chunk(n.Content, 2) {
		if len(entry) == 2 && entry[0].Value == name {
			return entry[0], entry[1]
		}
	}
	return nil, nil
}
