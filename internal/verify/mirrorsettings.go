package verify

import (
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"fleet/internal/claude"
	"fleet/internal/hook"
	"fleet/internal/hook/hookcmd"
	"fleet/internal/jsonedit"
	"fleet/internal/policy"
	"fleet/internal/rule"
)

// mirroredSettings is the harmless copy of one settings file. It names what is kept,
// not what is left out, so that a new kind of helper cannot slip in.
type mirroredSettings struct {
	Permissions     map[string]json.RawMessage `json:"permissions"`
	Hooks           map[hook.Event][]hookGroup `json:"hooks,omitempty"`
	Env             map[string]string          `json:"env,omitempty"`
	DisableAllHooks json.RawMessage            `json:"disableAllHooks,omitempty"`
}

// hookGroup is the handlers that stand under one matcher.
type hookGroup struct {
	Matcher string                       `json:"matcher,omitempty"`
	Hooks   []map[string]json.RawMessage `json:"hooks"`
}

// writeSettings writes the files that the build in the mirror starts from.
func writeSettings(l *loaded, m *mirror) error {
	user := claude.User{Home: l.user.Home, ConfigDir: l.user.Dir()}
	// Whatever the real folder loses for want of trust is left out of the copy.
	state := claude.State{
		Onboarded: true,
		Projects:  map[string]claude.ProjectState{claude.Project(m.prefix): {Trusted: true}},
		Env:       jsonedit.Encode(lockSwitches(l.onDisk.Of(claude.StateScope))),
	}
	_, err := m.folder(user.Home)
	err = errors.Join(err, m.write(user.StatePath(), jsonedit.Encode(state)))
	paths := map[claude.Scope]string{
		claude.UserScope:    user.SettingsPath(),
		claude.ProjectScope: filepath.Join(l.dir, policy.SettingsFile),
		claude.LocalScope:   filepath.Join(l.dir, claude.LocalFile),
	}
	for _, layer := range l.layers.In(claude.UserScope, claude.ProjectScope, claude.LocalScope) {
		kept := mirroredSettings{
			Permissions: movedPermissions(l, m, layer),
			Hooks:       fleetHandlers(layer, l.Hook, m.log),
			Env:         lockSwitches(layer),
		}
		if off := layer.Get("disableAllHooks"); off.Exists() {
			kept.DisableAllHooks = off.JSON()
		}
		err = errors.Join(err, m.write(paths[layer.Scope], append(jsonedit.Encode(kept), '\n')))
	}
	return err
}

// lockSwitches returns the variables of a layer that turn part of the lock off.
func lockSwitches(layer *claude.Layer) map[string]string {
	env := layer.Env()
	maps.DeleteFunc(env, func(name, _ string) bool { return !slices.Contains(claude.LockSwitches, name) })
	return env
}

// fleetHandlers returns fleet's handlers in a layer as they stand, but writing to log.
func fleetHandlers(layer *claude.Layer, program, log string) map[hook.Event][]hookGroup {
	groups := map[hook.Event][]hookGroup{}
	for _, event := range (hookcmd.Hook{Guard: true}).Events() {
		for _, h := range layer.Handlers(string(event)) {
			if line, _ := h.FleetLine(); h.Runs(program) {
				line.Log = log
				handler := members(h.Node)
				handler["command"] = jsonedit.Encode(line.Line(event))
				group := hookGroup{Matcher: h.Matcher.Text(), Hooks: []map[string]json.RawMessage{handler}}
				groups[event] = append(groups[event], group)
			}
		}
	}
	return groups
}

func members(object jsonedit.Node) map[string]json.RawMessage {
	all := map[string]json.RawMessage{}
	for key, value := range object.Members() {
		all[key] = value.JSON()
	}
	return all
}

// movedPermissions returns the permissions of one layer, with paths that lead
// into the mirror. Allow rules that did not count on site are left out.
func movedPermissions(l *loaded, m *mirror, layer *claude.Layer) map[string]json.RawMessage {
	moved := members(layer.Get("permissions"))
	unlisted, found := unlistedCall(l)
	for _, list := range ruleLists {
		rules := []rule.Rule{}
		listCounts := list != rule.Allow || len(l.inForce(layer.Scope, list)) > 0
		for _, r := range layer.Rules(list) {
			// No other verdict is changed by leaving out a rule for the unlisted call: commands
			// and tools that are denied by name are judged on site.
			decidesUnlisted := !found && r.Matches(list, unlisted, l.place()) != rule.No
			if listCounts && !decidesUnlisted {
				rules = append(rules, movedRule(l, m, r))
			}
		}
		moved[list.String()] = jsonedit.Encode(rules)
	}
	dirs := []string{}
	for _, dir := range l.directories(layer) {
		dir = l.absolute(dir)
		// A build passes over a directory that is not there, here as on site.
		if isDir(dir) {
			_, _ = m.folder(dir)
		}
		dirs = append(dirs, m.at(dir))
	}
	moved[directoriesKey] = jsonedit.Encode(dirs)
	return moved
}

// movedRule puts a rule that starts at the root under the mirror's prefix. Other
// rules hang on the launch folder or the home, which have moved already.
func movedRule(l *loaded, m *mirror, r rule.Rule) rule.Rule {
	// A build follows the symlinks in the part of a rule that has no wildcard.
	if literal, _ := r.LiteralPath(l.place()); literal != "" {
		if _, err := os.Lstat(literal); err == nil {
			_, _ = m.reach(literal) // What cannot be reached has no link to copy.
		}
	}
	return r.Reanchored(rule.RootAnchor, m.prefix)
}
