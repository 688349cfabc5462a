package verify

import (
	"slices"

	"fleet/internal/diag"
	"fleet/internal/hook"
	"fleet/internal/hookcmd"
	"fleet/internal/jsonedit"
	"fleet/internal/policy"
)

// checkHandlers looks at the role's file, because the calls that try the lock use
// one tool and no MCP server: they would pass a handler that serves only that tool.
func (v *visit) checkHandlers() Check {
	const name = "handlers"
	var lacking []string
	for _, event := range hook.Events {
		if !slices.ContainsFunc(v.file.hooks(string(event)), func(group hookGroup) bool { return v.servesAll(event, group) }) {
			lacking = append(lacking, string(event))
		}
	}
	if lacking != nil {
		return failed(name, "the settings file does not register %s for %s as fleet writes it", v.Hook, diag.Names(lacking)).hint("run fleet sync")
	}
	return passed(name, "registered for every tool")
}

// servesAll reports whether group holds fleet's handler, with nothing to narrow it.
func (v *visit) servesAll(event hook.Event, group hookGroup) bool {
	return (group.Matcher == "" || group.Matcher == "*") && slices.ContainsFunc(group.Hooks, func(handler object) bool {
		h, own := v.ownHook(event, handler)
		return own && policy.SameJSON(jsonedit.Encode(handler), jsonedit.Encode(h.Handler(event)))
	})
}

// ownHooks returns fleet's handlers in doc as they stand, but writing to log.
func (v *visit) ownHooks(doc document, log string) map[hook.Event][]hookGroup {
	own := map[hook.Event][]hookGroup{}
	for _, event := range hook.Events {
		for _, group := range doc.hooks(string(event)) {
			for _, handler := range group.Hooks {
				if h, ok := v.ownHook(event, handler); ok {
					h.Log = log
					handler["command"] = jsonedit.Encode(h.Line(event))
					own[event] = append(own[event], hookGroup{group.Matcher, []object{handler}})
				}
			}
		}
	}
	return own
}

// ownHook reports whether handler is fleet's line, unedited, for fleet's program.
func (v *visit) ownHook(event hook.Event, handler object) (hookcmd.Hook, bool) {
	h, unedited := hookcmd.ParseLine(field[string](handler, "command"), event)
	return h, unedited && field[string](handler, "type") == "command" && h.Program == v.Hook
}
