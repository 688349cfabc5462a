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

// Addition is a rule to add to one of a role's lists, with its reason.
type Addition struct {
	List rule.List
	Rule rule.Rule
	Why  string
}

// AddRules returns the text of one file of a manifest, with rules at the end of
// the lists of the roles named. It only inserts, except that it replaces
// a null. An anchor can carry the edit further, so [OnlyGained] must check the result.
func AddRules(src manifest.Source, text []byte, byRole map[string][]Addition) ([]byte, error) {
	text, err := addToList(src, text, rule.Allow, byRole)
	if err != nil {
		return nil, err
	}
	return addToList(src, text, rule.Deny, byRole)
}

// inList returns the additions to one list.
func inList(additions []Addition, list rule.List) []Addition {
	return slices.DeleteFunc(slices.Clone(additions), func(a Addition) bool { return a.List != list })
}

func addToList(src manifest.Source, text []byte, list rule.List, byRole map[string][]Addition) ([]byte, error) {
	doc, err := parseDocument(src, string(text))
	if err != nil {
		return nil, err
	}
	var edits []splice
	for _, role := range valueUnder(doc.root, "roles").Content {
		role = yamlalias.Follow(role)
		name := valueUnder(role, "name").Value
		if additions := inList(byRole[name], list); len(additions) > 0 {
			edit, err := doc.insertRules(role, list.String(), additions)
			if err != nil {
				return nil, err
			}
			edits = append(edits, edit...)
		}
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
		denies := inList(byRole[old.Name], rule.Deny)
		if len(after) != len(before) || after[i].Name != old.Name || !equalWithDenies(want, denies, after[i].Policy) {
			const message = "role %s shares its rules through a YAML anchor and would not end up as meant, " +
				"so nothing was written"
			return diag.At(old.Pos, message, old.Name).Hintf(byHandHint)
		}
	}
	return nil
}

// equalWithDenies reports whether got is want with some denies added. They need not stand last, since the
// manifest's forbidden rules follow a role's own.
func equalWithDenies(want policy.Policy, denies []Addition, got policy.Policy) bool {
	got.Deny = slices.Clone(got.Deny)
	for _, deny := range denies {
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

func (d *document) insertRules(role *yaml.Node, name string, additions []Addition) ([]splice, error) {
	margin := strings.Repeat(" ", role.Content[0].Column-1)
	key, list := member(role, name)
	switch {
	case key == nil && inLines(role):
		return d.linesAfter(role, margin, append([]string{name + ":"}, indent("  ", blockItems(additions))...)), nil
	case key == nil:
		items := strings.Join(flowItems(additions), ","+d.newline()+margin+"  ")
		return d.inBrackets(role, margin, []string{name + ": [" + items + "]"}), nil
	case list.Kind == yaml.AliasNode:
		return nil, diag.At(d.src.PosOf(list),
			"this %s list is an alias, and adding to it would change its anchor too, so nothing was written", name).
			Hintf(byHandHint)
	case inLines(list):
		return d.linesAfter(list, d.indentAfter(key.Line), blockItems(additions)), nil
	case list.Kind == yaml.SequenceNode:
		return d.inBrackets(list, margin+"  ", flowItems(additions)), nil
	case list.Value == "" && inLines(role):
		return d.linesAt(key.Line, indent(margin+"  ", blockItems(additions))), nil
	}
	text := "[" + strings.Join(flowItems(additions), ","+d.newline()+margin+"  ") + "]"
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
	if !lineEnd.MatchString(d.lines[count-1]) {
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
	if end := lineEnd.FindString(d.lines[0]); strings.HasPrefix(end, "\r") {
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
