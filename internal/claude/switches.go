package claude

import (
	"slices"
	"strings"

	"fleet/internal/diag"
	"fleet/internal/jsonedit"
	"fleet/internal/policy"
)

const (
	// restrictedVar takes away the tools that run code, and has the role's file passed over.
	restrictedVar = "CLAUDE_CODE_RESTRICTED"
	// scrubVar hides credentials from commands, and ends the mode dontAsk.
	scrubVar = "CLAUDE_CODE_SUBPROCESS_ENV_SCRUB"
)

// The variables that turn part of the lock off.
var (
	hookSwitches = []string{"CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"}
	ruleSwitches = []string{restrictedVar}
	modeSwitches = []string{scrubVar}
	// LockSwitches holds them all.
	LockSwitches = slices.Concat(hookSwitches, ruleSwitches, modeSwitches)
)

// ShellPrefixVar names a program through which a build starts every hook's line.
const ShellPrefixVar = "CLAUDE_CODE_SHELL_PREFIX"

// Switch is a key of some layer that turns part of the lock off.
type Switch struct {
	// Key is the path as people write it, such as env.CLAUDE_CODE_SAFE_MODE.
	Key   string
	Layer *Layer
	Pos   diag.Pos
}

func (l *Layer) switchAt(path ...string) Switch {
	return Switch{Key: strings.Join(path, "."), Layer: l, Pos: l.Pos(l.Get(path...))}
}

// HooksOff returns the keys that keep the role's hooks from running, weakest layer first.
func (ls Layers) HooksOff() []Switch {
	var found []Switch
	// The role's own false does not override the user's true on every build.
	for _, l := range ls {
		if l.DisablesHooks() {
			found = append(found, l.switchAt("disableAllHooks"))
		}
	}
	return slices.Concat(found, ls.EnvSwitches(hookSwitches...),
		ls.managedSwitch("allowManagedHooksOnly", IsOn),
		ls.managedSwitch("strictPluginOnlyCustomization", includesHooks))
}

// RulesOff returns the keys that make a build ignore the role's rules, its denies too.
func (ls Layers) RulesOff() []Switch {
	return append(ls.EnvSwitches(ruleSwitches...), ls.managedSwitch("allowManagedPermissionRulesOnly", IsOn)...)
}

// ModeOff returns the keys that start a role in a mode other than its own file's dontAsk.
func (ls Layers) ModeOff() []Switch {
	found := ls.EnvSwitches(modeSwitches...)
	if mode, l := ls.Effective(policy.ModePath...); l != nil && l.Scope > ProjectScope && mode.Text() != "dontAsk" {
		found = append(found, l.switchAt(policy.ModePath...))
	}
	return found
}

// DisablesHooks reports whether the document turns off every hook.
func (s Settings) DisablesHooks() bool { return IsTrue(s.Get("disableAllHooks")) }

// EnvSwitches returns where env turns on one of the variables that a build reads as it
// starts. The env of a project or local file is applied too late to count.
func (ls Layers) EnvSwitches(names ...string) []Switch {
	var found []Switch
	for _, l := range ls.In(StateScope, UserScope, FlagScope, ManagedScope) {
		for _, name := range names {
			if IsOn(l.Get("env", name)) {
				found = append(found, l.switchAt("env", name))
			}
		}
	}
	return found
}

// managedSwitch finds a key that counts only in a managed file, where a value of
// the wrong type means yes.
func (ls Layers) managedSwitch(key string, isOn func(jsonedit.Node) bool) []Switch {
	if n, l := ls.In(ManagedScope).Effective(key); isOn(n) {
		return []Switch{l.switchAt(key)}
	}
	return nil
}

// includesHooks reads a switch that may also be a list of what it applies to.
func includesHooks(n jsonedit.Node) bool {
	for _, item := range n.Items() {
		if item.Text() == "hooks" {
			return true
		}
	}
	return n.Kind() != jsonedit.Array && IsOn(n)
}
