package jsonedit

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tailscale/hujson"
)

// Encode writes v as compact JSON, leaving && and <> as people type them. It is
// for values that always encode.
func Encode(v any) json.RawMessage {
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	must(enc.Encode(v))
	return bytes.TrimSuffix(buf.Bytes(), []byte("\n"))
}

// Set puts value at path below the object n, making objects on the way. The value
// must be valid JSON, here as in Replace and Append.
func (n Node) Set(path []string, value json.RawMessage) {
	child := n.Get(path[0])
	if !child.Exists() {
		child = n.add(path[0])
	}
	if len(path) == 1 {
		child.Replace(value)
		return
	}
	if child.Kind() != Object {
		child.Replace([]byte("{}"))
	}
	child.Set(path[1:], value)
}

// Replace gives n another value, laid out like its surroundings.
func (n Node) Replace(value json.RawMessage) {
	var buf bytes.Buffer
	if indent, ownLine := indentOf(n.lead); ownLine {
		must(json.Indent(&buf, value, indent, n.doc.unit))
	} else {
		must(json.Compact(&buf, value))
	}
	parsed, err := hujson.Parse(bytes.ReplaceAll(buf.Bytes(), []byte("\n"), []byte(n.doc.newline)))
	must(err)
	n.v.Value = parsed.Value
	n.doc.edited = true
}

// Append adds value to the end of the array n.
func (n Node) Append(value json.RawMessage) { n.add("").Replace(value) }

// Remove takes entry i out of an object or an array.
func (n Node) Remove(i int) {
	c, _ := containerOf(n.v)
	c.remove(i)
	n.doc.edited = true
}

// Delete takes out the value at path, and each object that this leaves empty.
func (n Node) Delete(path ...string) {
	if !n.Get(path...).Exists() {
		return
	}
	i := n.index(path[0])
	if len(path) > 1 {
		n.At(i).Delete(path[1:]...)
		if n.At(i).Len() > 0 {
			return
		}
	}
	n.Remove(i)
}

// add appends a null entry, spaced like the one before it. Arrays ignore key.
func (n Node) add(key string) Node {
	c, _ := containerOf(n.v)
	entry := hujson.Value{Value: hujson.Literal("null")}
	var lead hujson.Extra
	afterColon := hujson.Extra(" ")
	if last := c.len() - 1; last >= 0 {
		lead = c.lead(last)
		afterColon = c.value(last).BeforeExtra
		if indent, ownLine := indentOf(lead); ownLine {
			lead = hujson.Extra(n.doc.newline + indent)
		} else if len(lead) == 0 && len(afterColon) > 0 {
			lead = hujson.Extra(" ")
		}
	} else if indent, ownLine := indentOf(n.lead); ownLine {
		lead = hujson.Extra(n.doc.newline + indent + n.doc.unit)
		*c.closing() = hujson.Extra(n.doc.newline + indent)
	}
	if c.object != nil {
		entry.BeforeExtra = afterColon
		name := hujson.Value{BeforeExtra: lead, Value: hujson.Literal(Encode(key))}
		c.object.Members = append(c.object.Members, hujson.ObjectMember{Name: name, Value: entry})
	} else {
		entry.BeforeExtra = lead
		c.array.Elements = append(c.array.Elements, entry)
	}
	return n.At(c.len() - 1)
}

// learnLayout takes the line end and the indentation from the file itself.
func (d *Doc) learnLayout() {
	d.newline = "\n"
	d.unit = "  "
	if bytes.Contains(d.text, []byte("\r\n")) {
		d.newline = "\r\n"
	}
	if c, ok := containerOf(&d.root); ok && c.len() > 0 {
		d.unit, _ = indentOf(c.lead(0))
	}
}

func indentOf(lead hujson.Extra) (indent string, ownLine bool) {
	i := bytes.LastIndexByte(lead, '\n')
	if i < 0 {
		return "", false
	}
	return strings.TrimLeft(string(lead[i+1:]), "\r"), true
}

func must(err error) {
	if err != nil {
		panic(fmt.Errorf("jsonedit was given a value that is not JSON: %w", err))
	}
}
