package settings

import (
	"encoding/json"
	"slices"

	"fleet/internal/jsonedit"
	"fleet/internal/policy"
)

// Registered is a hook handler where it stands in a file.
type Registered struct {
	Node jsonedit.Node
	// Matcher is that of the handler's group, and may not exist.
	Matcher jsonedit.Node

	group, index int
}

// Command returns the handler's command, or "" if it has none.
func (r Registered) Command() string { return r.Node.Get("command").Text() }

// narrowed reports whether the handler's matcher could leave a tool out.
func (r Registered) narrowed() bool {
	return r.Matcher.Exists() && !slices.Contains([]string{`""`, `"*"`}, string(r.Matcher.JSON()))
}

func (r Registered) is(h policy.Handler) bool {
	return r.Matcher.Text() == h.Matcher && policy.SameJSON(r.Node.JSON(), h.Body)
}

// Handlers returns every handler that is registered for event.
func (f File) Handlers(event string) []Registered {
	var all []Registered
	for g, group := range f.Root().Get("hooks", event).Items() {
		for i, handler := range group.Get("hooks").Items() {
			all = append(all, Registered{handler, group.Get("matcher"), g, i})
		}
	}
	return all
}

func (f File) hasHandler(h policy.Handler) bool {
	return slices.ContainsFunc(f.Handlers(h.Event), func(r Registered) bool { return r.is(h) })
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
func (f File) removeHandlers(event string, chosen func(Registered) bool) {
	leaving := slices.DeleteFunc(f.Handlers(event), func(r Registered) bool { return !chosen(r) })
	groups := f.Root().Get("hooks", event)
	for _, r := range slices.Backward(leaving) {
		handlers := groups.At(r.group).Get("hooks")
		if handlers.Remove(r.index); handlers.Len() == 0 {
			groups.Remove(r.group)
		}
	}
	if len(leaving) > 0 && groups.Len() == 0 {
		f.Root().Delete("hooks", event)
	}
}
