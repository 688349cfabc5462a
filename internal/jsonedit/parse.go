// Package jsonedit changes values in a JSON file and keeps every other byte.
package jsonedit

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tailscale/hujson"
	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"fleet/internal/diag"
)

// MaxDepth is how deep values may nest.
const MaxDepth = 100

// BOM is the entry of Repairs for a file that had one.
const BOM = "a byte order mark (BOM)"

// Doc is a parsed JSON file.
type Doc struct {
	// Repairs names what Parse took out to make the text plain JSON.
	Repairs []string

	name   string
	text   []byte
	root   hujson.Value
	edited bool
	// newline is the file's line end.
	newline string
	// unit is one step of the file's indentation.
	unit string
}

// Parse reads data, which may have a BOM, comments and trailing commas. Blank
// data is an empty object. Errors carry their place in the file called name.
func Parse(name string, data []byte) (*Doc, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, diag.At(diag.Pos{File: name}, "%w", err)
	}
	d := &Doc{name: name, text: text}
	if !bytes.Equal(text, data) {
		d.Repairs = append(d.Repairs, BOM)
	}
	if len(bytes.TrimSpace(text)) == 0 {
		d.text = []byte("{}\n")
	}
	if offset, deep := tooDeep(d.text); deep {
		return nil, diag.At(d.pos(offset), "nested more than %d levels deep", MaxDepth)
	}
	if d.root, err = hujson.Parse(d.text); err != nil {
		// hujson wants a newline after a final // comment, and editors do not add one.
		var again error
		if d.root, again = hujson.Parse(append(slices.Clip(d.text), '\n')); again != nil {
			return nil, d.syntaxError(err)
		}
	}
	d.repair()
	d.learnLayout()
	return d, d.refuseDuplicates(&d.root)
}

// Changed reports whether Bytes would differ from what was parsed.
func (d *Doc) Changed() bool { return d.edited || len(d.Repairs) > 0 }

// Bytes returns the file with its edits.
func (d *Doc) Bytes() ([]byte, error) {
	// Pack grows its buffer by doubling, and a plan keeps thousands of these.
	data := bytes.Clone(d.root.Pack())
	if !gjson.ValidBytes(data) {
		return nil, diag.At(diag.Pos{File: d.name}, "editing gave invalid JSON, which is a fault in fleet")
	}
	return data, nil
}

func (d *Doc) pos(offset int) diag.Pos {
	before := d.text[:min(offset, len(d.text))]
	line := before[bytes.LastIndexByte(before, '\n')+1:]
	return diag.Pos{File: d.name, Line: bytes.Count(before, []byte("\n")) + 1, Col: utf8.RuneCount(line) + 1}
}

// syntaxError takes the place out of hujson's message, since hujson gives it nowhere
// else. It drops the quoted literal, which could be a secret.
func (d *Doc) syntaxError(err error) error {
	pos := diag.Pos{File: d.name}
	if _, scanErr := fmt.Sscanf(err.Error(), "hujson: line %d, column %d:", &pos.Line, &pos.Col); scanErr == nil {
		err = errors.Unwrap(err)
	}
	if strings.HasPrefix(err.Error(), "invalid literal") {
		return diag.At(pos, "not JSON: a malformed string, number or word")
	}
	return diag.At(pos, "not JSON: %w", err)
}

func (d *Doc) refuseDuplicates(v *hujson.Value) error {
	c, ok := containerOf(v)
	if !ok {
		return nil
	}
	seen := map[string]bool{}
	for i := range c.len() {
		if c.object != nil {
			name := &c.object.Members[i].Name
			key := textOf(name)
			if seen[key] {
				return diag.At(d.pos(name.StartOffset), "the key %q stands twice, and only the last one counts", key)
			}
			seen[key] = true
		}
		if err := d.refuseDuplicates(c.value(i)); err != nil {
			return err
		}
	}
	return nil
}

// tooDeep finds nesting past MaxDepth before the parser, which recurses, meets it.
func tooDeep(text []byte) (offset int, deep bool) {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '{', '[':
			depth++
			if depth > MaxDepth {
				return i, true
			}
		case '}', ']':
			depth--
		case '"':
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case '/':
			i += max(commentLength(text[i:]), 1) - 1
		}
	}
	return 0, false
}
