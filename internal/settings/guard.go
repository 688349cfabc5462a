package settings

import (
	"slices"

	"fleet/internal/claude"
	"fleet/internal/hook"
	"fleet/internal/hook/hookcmd"
	"fleet/internal/policy/change"
)

const guardName = hookcmd.ProgramName + " on " + string(hook.PreToolUse)

// The changes to the guard on the mode.
var (
	// GuardOn gives a role the guard for the first time.
	GuardOn = change.Change{Op: change.Add, Kind: change.Hook, Value: guardName, Effect: change.Narrows}
	// GuardOff takes the guard from a role that has come to accept agent-mode.
	GuardOff = change.Change{
		Op:     change.Remove,
		Kind:   change.Hook,
		Value:  guardName + ", the guard on the mode",
		Effect: change.Widens,
	}
)

// HasGuard reports whether the guard on the mode is registered for every tool.
func (f File) HasGuard(program string) bool {
	return slices.ContainsFunc(f.Handlers(string(hook.PreToolUse)), func(h claude.Handler) bool {
		return !h.Narrowed() && h.IsFleets(program)
	})
}

// removeGuard takes the guard out of the file of a role that is exempt from it.
func (f File) removeGuard(program string, lastWritten *hookcmd.Hook) []change.Change {
	had := f.HasGuard(program)
	f.removeHandlers(string(hook.PreToolUse), func(h claude.Handler) bool { return h.IsFleets(program) })
	switch {
	case lastWritten == nil && had, lastWritten != nil && lastWritten.Guard:
		return []change.Change{GuardOff}
	case had:
		return []change.Change{{Op: change.Remove, Kind: change.Hook, Value: GuardOff.Value, Drift: true}}
	}
	return nil
}

// onFailureRestored puts back a key that builds up to 2.1.282 drop when they save a
// file. Nobody edited the file, so it is no drift.
var onFailureRestored = change.Change{
	Op: change.Modify, Kind: change.Hook, Effect: change.Narrows,
	Value: hookcmd.ProgramName + " on " + string(hook.PermissionRequest) + ", onFailure, which Claude Code dropped",
}

// SuppliedAtLaunch reports whether c adds a part of the lock that fleet run also
// passes on the command line, so that a role which awaits c can start.
func SuppliedAtLaunch(c change.Change) bool {
	return c == GuardOn || c == onFailureRestored || c == NewSandboxPaths || c.NewLock
}
