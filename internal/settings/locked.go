package settings

import (
	"slices"

	"fleet/internal/claude"
	"fleet/internal/hook"
	"fleet/internal/hook/hookcmd"
	"fleet/internal/policy"
)

// Hook returns the hook in the line that a sync registered, or the zero hook.
func (f File) Hook() hookcmd.Hook {
	for _, r := range f.Handlers(string(hook.PermissionRequest)) {
		if h, unedited := r.FleetLine(); unedited {
			return h
		}
	}
	return hookcmd.Hook{}
}

// HasLock reports whether the lock is written in the file.
func (f File) HasLock(program string) bool {
	unset := func(key policy.LockKey) bool { return string(f.Root().Get(key.Path...).JSON()) != key.JSON }
	return !slices.ContainsFunc(policy.LockKeys, unset) &&
		slices.ContainsFunc(f.Handlers(string(hook.PermissionRequest)), func(r claude.Handler) bool {
			return !r.Narrowed() && r.IsFleets(program)
		})
}

// Locked reports whether Claude Code would load the file as it is, with the lock in it.
func (f File) Locked(program string) bool {
	return f.Loadable() && f.Dropped() == nil && f.HasLock(program)
}

// Unlock takes out everything that fleet owns.
func (f File) Unlock(lastWritten policy.Policy, program string) {
	f.removeUnwanted(lastWritten, policy.Policy{})
	for _, key := range policy.LockKeys {
		f.Root().Delete(key.Path...)
	}
	for _, path := range [][]string{policy.AllowPath, policy.DenyPath, policy.DirectoriesPath} {
		f.Root().Delete(path...)
	}
	for _, event := range (hookcmd.Hook{Guard: true}).Events() {
		f.removeHandlers(string(event), func(r claude.Handler) bool { return r.IsFleets(program) })
	}
}
