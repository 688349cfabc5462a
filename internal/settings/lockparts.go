package settings

import (
	"slices"

	"fleet/internal/hook"
	"fleet/internal/hook/hookcmd"
	"fleet/internal/policy"
	"fleet/internal/policy/change"
	"fleet/internal/rule"
)

// IsLockPart reports whether c adds or removes something that fleet gives every role by itself: the mode, a key
// that keeps the mode, a handler of the hook, or a built-in deny or setting. A change that replaces another value
// or undoes an edit by hand is news about one role, so it does not count.
func IsLockPart(c change.Change) bool {
	if c.Drift || c.Why != "" || (c.Op != change.Add && c.Op != change.Remove) {
		return false
	}
	switch c.Kind {
	case change.Mode, change.Lock:
		return slices.ContainsFunc(policy.LockKeys, func(key policy.LockKey) bool {
			return addedKey(key).Value == c.Value
		})
	case change.Hook:
		return slices.ContainsFunc(hook.Events, func(event hook.Event) bool { return handlerName(event) == c.Value }) ||
			c.Value == guardName
	case change.Deny:
		return policy.IsStandardDeny(rule.Parse(c.Value))
	case change.Setting:
		return slices.ContainsFunc(policy.BuiltInSettings, func(setting policy.Setting) bool {
			return change.DescribeSetting(setting) == c.Value
		})
	default:
		return false
	}
}

// handlerName is what a change calls fleet's handler for an event.
func handlerName(event hook.Event) string {
	return hookcmd.ProgramName + " on " + string(event)
}
