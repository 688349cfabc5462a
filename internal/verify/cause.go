package verify

import (
	"fmt"
	"os/exec"
	"slices"
	"unicode/utf8"

	"fleet/internal/claude"
	"fleet/internal/probe"
)

// longestContext is the most that a build passes on whole from a PostToolBatch hook.
const longestContext = 10_000

// modeHint gives the likely cause of a mode other than dontAsk, and the way out.
func (v *visit) modeHint() string {
	for _, source := range []probe.Source{probe.ManagedSettings, probe.LocalSettings} {
		if field[string](v.layers[source].permissions(), "defaultMode") != "" {
			return "take permissions.defaultMode out of " + v.fileOf(source)
		}
	}
	return "the role's file does not set the mode; run fleet sync"
}

// hookHint gives the likely cause of the hook not doing its part, and the way out.
func (v *visit) hookHint() string {
	if hint := v.hooksOffHint(); hint != "" {
		return hint
	}
	if _, err := exec.LookPath(v.Hook); err != nil {
		return fmt.Sprintf("the hook program %s is missing or cannot be run; install it, or set options.hook and run fleet sync", v.Hook)
	}
	if check := v.checkHandlers(); check.Status != Pass {
		return check.Hint
	}
	for _, source := range sources {
		if source != probe.ProjectSettings && len(v.ownHooks(v.layers[source], "")) > 0 {
			return v.fileOf(source) + " registers the hook too, and both answer; take it out there"
		}
	}
	if utf8.RuneCountInString(v.role.Message) > longestContext {
		return fmt.Sprintf("Claude Code cuts short what a hook adds to a conversation; keep the message within %d characters", longestContext)
	}
	return "run fleet diff; if the role is in sync, either " + v.Hook + " is broken or this build words its refusals in a way that needs a newer fleet"
}

func (v *visit) hooksOffHint() string {
	if field[bool](v.layers[probe.ManagedSettings].object, "allowManagedHooksOnly") {
		return "managed settings switch the role's hooks off; unset allowManagedHooksOnly and disableAllHooks there"
	}
	for _, source := range slices.Backward(sources) {
		doc := v.layers[source]
		if field[bool](doc.object, "disableAllHooks") {
			return "disableAllHooks in " + v.fileOf(source) + " switches the hook off; take it out"
		}
		for _, name := range claude.HookSwitches {
			if _, set := doc.env()[name]; set {
				return "env." + name + " in " + v.fileOf(source) + " switches the hook off; take it out"
			}
		}
	}
	return ""
}
