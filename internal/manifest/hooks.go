package manifest

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"fleet/internal/claude"
	"fleet/internal/diag"
	"fleet/internal/hook"
	"fleet/internal/hook/hookcmd"
	"fleet/internal/policy"
)

var groupKeys = []string{"matcher", "hooks"}

// eventHandlers is one list under settings.hooks.
type eventHandlers struct {
	event    string
	handlers []policy.Entry[policy.Handler]
}

// groupByEvent keeps the events in the order in which they first come.
func groupByEvent(handlers []policy.Entry[policy.Handler]) []eventHandlers {
	var groups []eventHandlers
	for _, handler := range handlers {
		i := slices.IndexFunc(groups, func(group eventHandlers) bool { return group.event == handler.Value.Event })
		if i < 0 {
			i = len(groups)
			groups = append(groups, eventHandlers{event: handler.Value.Event})
		}
		groups[i].handlers = append(groups[i].handlers, handler)
	}
	return groups
}

// add appends a handler, unless the event has the same one already.
func (e *eventHandlers) add(handler policy.Handler, origin *policy.Origin) {
	isSame := func(old policy.Entry[policy.Handler]) bool { return old.Value.Equal(handler) }
	if !slices.ContainsFunc(e.handlers, isSame) {
		e.handlers = append(e.handlers, policy.Entry[policy.Handler]{Value: handler, Origin: origin})
	}
}

// hooks reads settings.hooks.
func (r *reader) hooks(n *yaml.Node, layerName string) []eventHandlers {
	var all []eventHandlers
	for _, p := range r.pairs(n, "hooks") {
		e := eventHandlers{event: p.key.Value}
		if e.event == string(hook.PermissionRequest) {
			r.problem(p.key, "settings cannot add a %s hook", e.event).
				Hintf("the first answer wins, so a second hook could allow what fleet denies; " +
					"remove it, and list what it allowed under allow")
			continue
		}
		for _, group := range r.list(p.value, "hooks."+e.event) {
			matcher, handlers := r.hookGroup(group)
			for _, handler := range handlers {
				if len(e.handlers) == MaxSettings {
					r.problem(p.key, "hooks.%s is over the limit of %d hooks", e.event, MaxSettings).
						Hintf("give it fewer")
					return nil
				}
				r.checkHandler(handler)
				body := r.json(handler)
				e.add(policy.Handler{Event: e.event, Matcher: matcher, Body: body}, r.origin(handler, layerName))
			}
		}
		all = append(all, e)
	}
	return all
}

func (r *reader) hookGroup(n *yaml.Node) (matcher string, handlers []*yaml.Node) {
	fields := r.fields(n, "a hook group", groupKeys)
	if fields["hooks"] == nil {
		r.problem(n, "this hook group has no hooks").
			Hintf("write it as {matcher: Bash, hooks: [{type: command, command: PROGRAM}]}")
	}
	matcher, _ = r.text(fields["matcher"], "matcher")
	return matcher, r.list(fields["hooks"], "a group's hooks")
}

func (r *reader) checkHandler(n *yaml.Node) {
	fields := map[string]*yaml.Node{}
	for _, p := range r.pairs(n, "a hook") {
		fields[p.key.Value] = p.value
		want, known := claude.HandlerKeyType(p.key.Value)
		if got := typeOf(p.value); known && !want.Accepts(got) {
			r.problem(p.value, "a hook's %s is %s, but must be %s", p.key.Value, got, want).
				Hintf("quote text, and leave numbers bare")
		}
	}
	kind := fields["type"]
	command := fields["command"]
	isIncomplete := kind == nil || (kind.Value == "command" && command == nil)
	if n.Kind == yaml.MappingNode && isIncomplete {
		r.problem(n, "this hook does not say what to run").Hintf("write it as {type: command, command: PROGRAM}")
	}
	if command != nil {
		if _, ours := hookcmd.Parse(command.Value, r.hookProgram); ours {
			r.problem(command, "this runs fleet's own hook").Hintf("remove it: fleet registers that itself")
		}
	}
	for _, key := range []string{"command", "args"} {
		if value := fields[key]; value != nil {
			r.refusePluginRoot(r.PosOf(value), "this hook", string(r.json(value)))
		}
	}
}

// refusePluginRoot is for all text that ends up in a hook's command.
func (r *reader) refusePluginRoot(pos diag.Pos, what, text string) {
	if strings.Contains(text, hookcmd.PluginRoot) {
		r.problems.Add(pos, "%s holds %s", what, hookcmd.PluginRoot).
			Hintf("outside a plugin, Claude Code never runs a hook command that holds it; write the real path")
	}
}
