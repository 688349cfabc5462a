package check

import (
	"slices"
	"strings"

	"fleet/internal/claude"
	"fleet/internal/jsonedit"
)

const noHook = "turns fleet's hook off, so a prompt waits for a person"

// managedSwitches count only in a managed file, where a wrong value means yes.
var managedSwitches = []struct {
	code        Code
	key, effect string
	on          func(jsonedit.Node) bool
}{
	{HooksDisabled, "allowManagedHooksOnly", noHook, isOn},
	{HooksDisabled, "strictPluginOnlyCustomization", noHook, coversHooks},
	{RulesDisabled, "allowManagedPermissionRulesOnly", "makes Claude Code ignore the role's rules, its denies too", isOn},
}

// switches finds the keys that turn part of the lock off.
func (s *subject) switches() {
	report := func(code Code, n jsonedit.Node, key, effect string) {
		s.add(cause(code, n.Pos(), "%s %s", key, effect).hint("remove %s from this file", key))
	}
	// The role's own false does not override the user's true on every build.
	for _, l := range s.layers {
		if n := l.Root().Get("disableAllHooks"); isTrue(n) && l.scope != roleScope {
			report(HooksDisabled, n, "disableAllHooks", noHook)
		}
		// A project's env is applied too late to count.
		for _, name := range claude.HookSwitches {
			if n := l.Root().Get("env", name); isOn(n) && (l.scope == userScope || l.scope == managedScope) {
				report(HooksDisabled, n, "env."+name, noHook)
			}
		}
	}
	for _, m := range managedSwitches {
		if n, l := s.effective(m.key); m.on(n) && l.scope == managedScope {
			report(m.code, n, m.key, m.effect)
		}
	}
}

// coversHooks reads a switch that may also be a list of what it applies to.
func coversHooks(n jsonedit.Node) bool {
	for _, item := range n.Items() {
		if item.Text() == "hooks" {
			return true
		}
	}
	return n.Kind() != jsonedit.Array && isOn(n)
}

// isOn reads a value as a switch, and takes any value but a clear no for yes.
func isOn(n jsonedit.Node) bool {
	return !slices.Contains([]string{"", "0", "false", "no", "null", "off"}, strings.ToLower(strings.Trim(string(n.JSON()), `"`)))
}
