package jsonedit

import (
	"bytes"
	"iter"
	"unicode/utf8"

	"github.com/tailscale/hujson"

	"fleet/internal/diag"
)

// Node is a value in a Doc, or the absence of one: reading from a node that does
// not exist finds nothing. Adding to or removing from a node outdates the nodes
// that were got from it.
type Node struct {
	doc *Doc
	v   *hujson.Value
	// lead is the space before the value or its key, which shows its indentation.
	lead hujson.Extra
}

// Kind is the kind of a JSON value.
type Kind int

// The kinds of value. Absent is that of a node which does not exist.
const (
	Absent Kind = iota
	Null
	Bool
	Number
	String
	Array
	Object
)

// Root returns the document's value.
func (d *Doc) Root() Node {
	root := Node{doc: d, v: &d.root}
	if d.unit != "" {
		root.lead = hujson.Extra(d.newline)
	}
	return root
}

// Exists reports whether there is a value here.
func (n Node) Exists() bool { return n.v != nil }

// Kind returns the kind of the value.
func (n Node) Kind() Kind {
	if n.v == nil {
		return Absent
	}
	switch n.v.Value.Kind() {
	case '{':
		return Object
	case '[':
		return Array
	case '"':
		return String
	case '0':
		return Number
	case 'n':
		return Null
	}
	return Bool
}

// Pos returns where the value stood when the file was parsed.
func (n Node) Pos() diag.Pos {
	if n.v == nil {
		return diag.Pos{File: n.doc.name}
	}
	return n.doc.pos(n.v.StartOffset)
}

// Text returns the value if it is a string, and otherwise "".
func (n Node) Text() string {
	if n.Kind() != String {
		return ""
	}
	return textOf(n.v)
}

// JSON returns the value as it is written, or nil if it does not exist.
func (n Node) JSON() []byte {
	if n.v == nil {
		return nil
	}
	return hujson.Value{Value: n.v.Value}.Pack()
}

// Len returns the number of entries in an object or an array.
func (n Node) Len() int {
	if c, ok := containerOf(n.v); ok {
		return c.len()
	}
	return 0
}

// At returns entry i of an object or an array.
func (n Node) At(i int) Node {
	c, _ := containerOf(n.v)
	return Node{doc: n.doc, v: c.value(i), lead: c.lead(i)}
}

// Items yields the elements of an array.
func (n Node) Items() iter.Seq2[int, Node] {
	return func(yield func(int, Node) bool) {
		for i := 0; n.Kind() == Array && i < n.Len(); i++ {
			if !yield(i, n.At(i)) {
				return
			}
		}
	}
}

// Members yields the keys and values of an object.
func (n Node) Members() iter.Seq2[string, Node] {
	return func(yield func(string, Node) bool) {
		c, _ := containerOf(n.v)
		for i := 0; c.object != nil && i < c.len(); i++ {
			if !yield(textOf(&c.object.Members[i].Name), n.At(i)) {
				return
			}
		}
	}
}

// Get follows path down through objects.
func (n Node) Get(path ...string) Node {
	for _, key := range path {
		i := n.index(key)
		if i < 0 {
			return Node{doc: n.doc}
		}
		n = n.At(i)
	}
	return n
}

func (n Node) index(key string) int {
	if c, _ := containerOf(n.v); c.object != nil {
		for i := range c.object.Members {
			if string(unquoted(&c.object.Members[i].Name)) == key {
				return i
			}
		}
	}
	return -1
}

func textOf(v *hujson.Value) string { return string(unquoted(v)) }

// unquoted returns the text of a string.
func unquoted(v *hujson.Value) []byte {
	literal, _ := v.Value.(hujson.Literal)
	// Most strings have no escapes, and decoding every key dominates a large diff.
	if bytes.IndexByte(literal, '\\') < 0 {
		return literal[1 : len(literal)-1]
	}
	if text, ok := withoutPlainEscapes(literal[1 : len(literal)-1]); ok {
		return text
	}
	return []byte(literal.String())
}

// withoutPlainEscapes decodes valid text that escapes only quotes and backslashes, as the command of a hook does.
func withoutPlainEscapes(escaped []byte) (text []byte, ok bool) {
	text = make([]byte, 0, len(escaped))
	for {
		before, after, found := bytes.Cut(escaped, []byte(`\`))
		text = append(text, before...)
		if !found {
			return text, utf8.Valid(text)
		}
		if after[0] != '"' && after[0] != '\\' {
			return nil, false
		}
		text = append(text, after[0])
		escaped = after[1:]
	}
}
