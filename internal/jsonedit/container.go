package jsonedit

import (
	"slices"

	"github.com/tailscale/hujson"
)

// container lets one piece of layout code serve objects and arrays. Exactly one
// of its fields is set.
type container struct {
	object *hujson.Object
	array  *hujson.Array
}

func containerOf(v *hujson.Value) (container, bool) {
	if v == nil {
		return container{}, false
	}
	object, isObject := v.Value.(*hujson.Object)
	array, isArray := v.Value.(*hujson.Array)
	return container{object: object, array: array}, isObject || isArray
}

func (c container) len() int {
	if c.object != nil {
		return len(c.object.Members)
	}
	return len(c.array.Elements)
}

func (c container) value(i int) *hujson.Value {
	if c.object != nil {
		return &c.object.Members[i].Value
	}
	return &c.array.Elements[i]
}

// lead is the space before entry i.
func (c container) lead(i int) hujson.Extra {
	if c.object != nil {
		return c.object.Members[i].Name.BeforeExtra
	}
	return c.array.Elements[i].BeforeExtra
}

// closing is the space before the closing bracket.
func (c container) closing() *hujson.Extra {
	if c.object != nil {
		return &c.object.AfterExtra
	}
	return &c.array.AfterExtra
}

func (c container) remove(i int) {
	if c.object != nil {
		c.object.Members = slices.Delete(c.object.Members, i, i+1)
	} else {
		c.array.Elements = slices.Delete(c.array.Elements, i, i+1)
	}
	if c.len() == 0 {
		*c.closing() = nil
		return
	}
	// hujson writes a trailing comma when the last value has space after it.
	c.value(c.len() - 1).AfterExtra = nil
}
