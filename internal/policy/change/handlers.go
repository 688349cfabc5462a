package change

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"fleet/internal/policy"
)

// observingEvents cannot stop a call, so a handler that leaves one was no guard.
var observingEvents = []string{
	"Notification", "PostToolUse", "PostToolUseFailure", "SessionEnd", "Stop", "SubagentStop",
}

func (s States) handlers() items[policy.Handler] {
	return items[policy.Handler]{
		kind: Hook, wanted: s.Wanted.Handlers, onDisk: s.OnDisk.Handlers, approved: s.approved().Handlers,
		sameKey: policy.Handler.Equal, equal: policy.Handler.Equal,
		describe: func(h policy.Handler, _ Op) string { return DescribeHandler(h) },
		effect: func(before, after *policy.Handler) Effect {
			if after == nil && slices.Contains(observingEvents, before.Event) {
				return Narrows
			}
			return Widens
		},
	}
}

// DescribeHandler gives the event and what the handler runs, without its headers.
func DescribeHandler(h policy.Handler) string {
	var body struct {
		Type, Command, URL string
		Args               []string
	}
	_ = json.Unmarshal(h.Body, &body) // What does not decode is left out of a description.
	event := h.Event
	if h.Matcher != "" {
		event += "(" + h.Matcher + ")"
	}
	return event + ": " + strings.Join(append([]string{cmp.Or(body.Command, body.URL, body.Type)}, body.Args...), " ")
}
