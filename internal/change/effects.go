package change

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"fleet/internal/policy"
)

// harmlessKeys only change how Claude Code looks or thinks, and fleet can tell
// whether their values are valid. Any other key may start a program, open the
// sandbox, make Claude Code drop the file or, like env, change what an allowed
// command does, so changing it widens.
var harmlessKeys = []string{
	"alwaysThinkingEnabled", "cleanupPeriodDays", "companyAnnouncements", "includeCoAuthoredBy",
	"language", "model", "outputStyle", "showThinkingSummaries", "spinnerTipsEnabled",
}

// observingEvents cannot stop a call, so a handler that leaves one was no guard.
var observingEvents = []string{
	"Notification", "PostToolUse", "PostToolUseFailure", "SessionEnd", "Stop", "SubagentStop",
}

func (s States) directories() items[string] {
	same := func(a, b string) bool { return a == b }
	return items[string]{
		kind: Directory, wanted: s.Wanted.Directories, onDisk: s.OnDisk.Directories, approved: s.approved().Directories,
		samePlace: same, equal: same,
		describe: func(dir string, _ Op) string { return dir },
		effect: func(_ string, op Op) Effect {
			if op == Remove {
				return Narrows
			}
			return Widens
		},
	}
}

func (s States) settings() items[policy.Setting] {
	return items[policy.Setting]{
		kind: Setting, wanted: s.Wanted.Settings, onDisk: s.OnDisk.Settings, approved: s.approved().Settings,
		samePlace: func(a, b policy.Setting) bool { return slices.Equal(a.Path, b.Path) },
		equal:     policy.Setting.Equal,
		describe: func(setting policy.Setting, op Op) string {
			if op == Remove {
				return setting.Key()
			}
			return DescribeSetting(setting)
		},
		effect: func(setting policy.Setting, _ Op) Effect {
			if slices.Contains(harmlessKeys, setting.Path[0]) {
				return Neutral
			}
			return Widens
		},
	}
}

func (s States) handlers() items[policy.Handler] {
	return items[policy.Handler]{
		kind: Hook, wanted: s.Wanted.Handlers, onDisk: s.OnDisk.Handlers, approved: s.approved().Handlers,
		samePlace: policy.Handler.Equal, equal: policy.Handler.Equal,
		describe: func(h policy.Handler, _ Op) string { return DescribeHandler(h) },
		effect: func(h policy.Handler, op Op) Effect {
			if op == Remove && slices.Contains(observingEvents, h.Event) {
				return Narrows
			}
			return Widens
		},
	}
}

// DescribeSetting gives KEY = VALUE, but only the key under env, where tokens live.
func DescribeSetting(s policy.Setting) string {
	var value bytes.Buffer
	if slices.Contains(s.Path, "env") || json.Compact(&value, s.Value) != nil {
		return s.Key()
	}
	return s.Key() + " = " + value.String()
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
