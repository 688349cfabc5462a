package settings

import (
	"encoding/json"
	"slices"

	"fleet/internal/claude"
	"fleet/internal/jsonedit"
	"fleet/internal/policy"
)

func (f File) hasHandler(h policy.Handler) bool {
	return slices.ContainsFunc(f.Handlers(h.Event), func(r claude.Handler) bool { return r.Policy().Equal(h) })
}

// addHandler gives h a group of its own, so that nobody's matcher applies to it.
func (f File) addHandler(h policy.Handler) {
	path := []string{"hooks", h.Event}
	if f.Root().Get(path...).Kind() != jsonedit.Array {
		f.Root().Set(path, []byte("[]"))
	}
	f.Root().Get(path...).Append(jsonedit.Encode(struct {
		Matcher string            `json:"matcher,omitempty"`
		Hooks   []json.RawMessage `json:"hooks"`
	}{h.Matcher, []json.RawMessage{h.Body}}))
}

// removeHandlers takes out the chosen handlers, and whatever that leaves empty.
func (f File) removeHandlers(event string, chosen func(claude.Handler) bool) {
	leaving := slices.DeleteFunc(f.Handlers(event), func(r claude.Handler) bool { return !chosen(r) })
	groups := f.Root().Get("hooks", event)
	for _, r := range slices.Backward(leaving) {
		handlers := groups.At(r.Group).Get("hooks")
		handlers.Remove(r.Index)
		if handlers.Len() == 0 {
			groups.Remove(r.Group)
		}
	}
	if len(leaving) > 0 && groups.Len() == 0 {
		f.Root().Delete("hooks", event)
	}
}
