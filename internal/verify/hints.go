package verify

import (
	"fmt"
	"os/exec"
	"slices"
	"unicode/utf8"

	"fleet/internal/claude"
)

// switchable returns the layers in which a key can turn the lock off. The build does not
// list the env of .claude.json among its settings.
func switchable(l *loaded) claude.Layers {
	return slices.Concat(l.onDisk.In(claude.StateScope), l.files())
}

// modeHint gives the likely cause of a mode other than dontAsk, and the way out.
func modeHint(l *loaded) string {
	if switches := switchable(l).ModeOff(); len(switches) > 0 {
		return "take " + switches[0].Key + " out of " + switches[0].Layer.Path
	}
	return "the role's file does not set the mode; run fleet sync"
}

// hookHint gives the likely cause of the hook not doing its part, and the way out.
func hookHint(l *loaded) string {
	if switches := switchable(l).HooksOff(); len(switches) > 0 {
		strongest := switches[len(switches)-1]
		if strongest.Layer.Scope == claude.ManagedScope {
			return "managed settings switch the role's hooks off; unset allowManagedHooksOnly and disableAllHooks there"
		}
		return strongest.Key + " in " + strongest.Layer.Path + " switches the hook off; take it out"
	}
	if _, err := exec.LookPath(l.Hook); err != nil {
		return "the hook program " + l.Hook + " is missing or cannot be run; " +
			"install it, or set options.hook and run fleet sync"
	}
	if check := checkHandlers(l.target); check.Status != Pass {
		return check.Hint
	}
	for _, layer := range l.files() {
		if layer.Scope != claude.ProjectScope && len(fleetHandlers(layer, l.Hook, "")) > 0 {
			return layer.Path + " registers the hook too, and both answer; take it out there"
		}
	}
	if utf8.RuneCountInString(l.role.Message) > claude.MaxHookContext {
		return fmt.Sprintf("Claude Code cuts short what a hook adds to a conversation; "+
			"keep the message within %d characters", claude.MaxHookContext)
	}
	return "run fleet diff; if the role is in sync, either " + l.Hook + " is broken " +
		"or this build words its refusals in a way that needs a newer fleet"
}
