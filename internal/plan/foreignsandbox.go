package plan

import (
	"slices"

	"fleet/internal/claude"
	"fleet/internal/confine"
	"fleet/internal/policy"
	"fleet/internal/policy/change"
	"fleet/internal/settings"
	"fleet/internal/state"
)

// confinementOnDisk returns that of the last sync. For a sandbox of which fleet has no record,
// it returns the part of what is wanted that the file has already, so that the rest is a gain.
func confinementOnDisk(file settings.File, wanted *state.Written, last policy.Policy) *policy.Confinement {
	recorded := last.Confine != nil || hasSetting(last, confine.KeyEnabled)
	enabled := claude.IsTrue(file.Get("sandbox", "enabled"))
	if recorded || !enabled || wanted.Policy.Confine == nil || wanted.Site == nil {
		return last.Confine
	}
	entries := confine.Entries(file.Root())
	launch := confine.Workspace{Dir: wanted.Site.Dir}
	found := &policy.Confinement{}
	for _, item := range wanted.Policy.Confine.Items {
		if slices.ContainsFunc(entries, func(entry confine.Entry) bool { return entry.Grants(item, launch) }) {
			found.Items = append(found.Items, item)
		}
	}
	allowsSockets := claude.IsTrue(file.Get(confine.Key{Name: confine.KeyUnixSockets}.Path()...))
	if allowsSockets && wanted.Policy.Confine.AllowsUnixSockets() {
		found.Items = append(found.Items, policy.UnixSockets)
	}
	return found
}

// sandboxLosses returns what the file's own sandbox block closes and confine, which is about
// to replace that block, would not. The states say what is wanted and what was last written.
func sandboxLosses(file settings.File, wanted *state.Written, states change.States) []confine.Entry {
	var last policy.Policy
	if states.LastWritten != nil {
		last = *states.LastWritten
	}
	if wanted.Policy.Confine == nil || wanted.Site == nil || last.Confine != nil {
		return nil
	}
	// A key that the manifest set has a change of its own.
	entries := slices.DeleteFunc(confine.Entries(file.Root()), func(entry confine.Entry) bool {
		return hasSetting(last, entry.Key.Name)
	})
	if len(entries) == 0 {
		return nil
	}
	var home string
	if states.Place != nil {
		home = states.Place().Home
	}
	site := *wanted.Site
	site.HookPrograms = hookPrograms(file, wanted.Hook.Program)
	return confine.Lost(entries, wanted.Policy, site, home)
}

func hasSetting(p policy.Policy, key string) bool {
	return slices.ContainsFunc(p.Settings, func(s policy.Setting) bool { return s.Key() == key })
}

// removeForbiddenKeys takes the keys that a confined role cannot have out of its file.
func removeForbiddenKeys(file settings.File, wanted policy.Policy) []change.Change {
	if wanted.Confine == nil {
		return nil
	}
	var changes []change.Change
	for _, key := range confine.Keys {
		if key.Forbidden && file.Get(key.Path()...).Len() > 0 {
			file.Root().Delete(key.Path()...)
			changes = append(changes, change.RemovedSandboxKey(key.Name))
		}
	}
	return changes
}
