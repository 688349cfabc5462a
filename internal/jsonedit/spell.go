package jsonedit

import (
	"bytes"

	"github.com/tailscale/hujson"
)

// Spells reports whether the value, without its spaces, is exactly the JSON text
// compact. It decodes nothing, so it is the quick way to know what fleet wrote.
func (n Node) Spells(compact []byte) bool {
	return n.v != nil && spell(n.v, &compact) && len(compact) == 0
}

// spell takes v off the front of rest.
func spell(v *hujson.Value, rest *[]byte) bool {
	take := func(text ...byte) (ok bool) {
		*rest, ok = bytes.CutPrefix(*rest, text)
		return ok
	}
	c, isContainer := containerOf(v)
	if !isContainer {
		literal, _ := v.Value.(hujson.Literal)
		return take(literal...)
	}
	opening, closing := byte('['), byte(']')
	if c.object != nil {
		opening, closing = '{', '}'
	}
	ok := take(opening)
	for i := 0; ok && i < c.len(); i++ {
		ok = (i == 0 || take(',')) && (c.object == nil || spell(&c.object.Members[i].Name, rest) && take(':')) && spell(c.value(i), rest)
	}
	return ok && take(closing)
}
