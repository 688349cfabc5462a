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

func (r *reader) hooks(n *yaml.Node, layer string) []eventHandlers {
	var all []eventHandlers
	for _, p := range r.pairs(n, "hooks") {
		e := eventHandlers{event: p.key.Value}
		if e.event == string(hook.PermissionRequest) {
			r.problem(p.key, "settings cannot add a %s hook", e.event).
				Hintf("the first answer wins, so a second hook could allow what fleet denies; remove it, and list what it allowed under allow")
			continue
		}
		for _, group := range r.list(p.value, "hooks."+e.event) {
			f := r.fields(group, "a hook group", groupKeys)
			if f["hooks"] == nil {
				r.problem(group, "this hook group has no hooks").Hintf("write it as {matcher: Bash, hooks: [{type: command, command: PROGRAM}]}")
			}
			matcher, _ := r.text(f["matcher"], "matcher")
			for _, handler := range r.list(f["hooks"], "a group's hooks") {
				if len(e.handlers) == MaxSettings {
					r.problem(p.key, "hooks.%s is over the limit of %d hooks", e.event, MaxSettings).Hintf("give it fewer")
					return nil
				}
				r.checkHandler(handler)
				h := policy.Handler{Event: e.event, Matcher: matcher, Body: r.json(handler)}
				if !slices.ContainsFunc(e.handlers, func(s policy.Entry[policy.Handler]) bool { return s.Value.Equal(h) }) {
					e.handlers = append(e.handlers, policy.Entry[policy.Handler]{h, r.origin(handler, layer)})
				}
			}
		}
		all = append(all, e)
	}
	return all
}

func (r *reader) checkHandler(n *yaml.Node) {
	f := map[string]*yaml.Node{}
	for _, p := range r.pairs(n, "a hook") {
		f[p.key.Value] = p.value
		want, known := claude.HandlerKeyType(p.key.Value)
		if got := typeOf(p.value); known && !want.Accepts(got) {
			r.problem(p.value, "a hook's %s is %s, but must be %s", p.key.Value, got, want).Hintf("quote text, and leave numbers bare")
		}
	}
	if n.Kind == yaml.MappingNode && (f["type"] == nil || f["type"].Value == "command" && f["command"] == nil) {
		r.problem(n, "this hook does not say what to run").Hintf("write it as {type: command, command: PROGRAM}")
	}
	if command := f["command"]; command != nil {
		if _, ours := hookcmd.Parse(command.Value, r.hookProgram); ours {
			r.problem(command, "this runs fleet's own hook").Hintf("remove it: fleet registers that itself")
		}
	}
	for _, key := range []string{"command", "args"} {
		if f[key] != nil {
			r.refusePluginRoot(r.PosOf(f[key]), "this hook", string(r.json(f[key])))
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
