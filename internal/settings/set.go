package settings

import (
	"slices"

	"fleet/internal/claude"
	"fleet/internal/jsonedit"
	"fleet/internal/policy"
	"fleet/internal/rule"
)

// Set writes wanted to the file, and removes whatever is in lastWritten and no longer wanted.
func (f File) Set(wanted, lastWritten policy.Policy) {
	_, ofSandbox := f.SplitDenies()
	f.removeUnwanted(lastWritten, wanted)
	setList(f, policy.AllowPath, rule.Texts(wanted.Allow))
	f.setDenies(wanted.Deny, ofSandbox)
	// The order of directories means nothing, and is not worth a write.
	if onDisk := f.Texts(policy.DirectoriesPath...); len(onDisk) == 0 || !sameSet(onDisk, wanted.Directories) {
		setList(f, policy.DirectoriesPath, wanted.Directories)
	}
	f.SetSettings(wanted.Settings, nil)
	for _, h := range wanted.Handlers {
		if !f.hasHandler(h) {
			f.addHandler(h)
		}
	}
}

// SetSettings gives each wanted key its value, and takes out the other keys of lastWritten.
func (f File) SetSettings(wanted, lastWritten []policy.Setting) {
	f.removeUnwanted(policy.Policy{Settings: lastWritten}, policy.Policy{Settings: wanted})
	for _, s := range wanted {
		if !policy.SameJSON(f.valueOf(s), s.Value) {
			f.Root().Set(s.Path, s.Value)
		}
	}
}

func sameSet(a, b []string) bool {
	set := func(list []string) []string { return slices.Compact(slices.Sorted(slices.Values(list))) }
	return slices.Equal(set(a), set(b))
}

// removeUnwanted removes the settings and handlers that are in old and not in kept.
func (f File) removeUnwanted(old, kept policy.Policy) {
	for _, s := range old.Settings {
		holdsUsersKeys := s.IsEmptyMap() && f.Root().Get(s.Path...).Len() > 0
		if !hasPath(kept.Settings, s.Path) && !holdsUsersKeys {
			f.Root().Delete(s.Path...)
		}
	}
	for _, h := range old.Handlers {
		if !slices.ContainsFunc(kept.Handlers, h.Equal) {
			f.removeHandlers(h.Event, func(r claude.Handler) bool { return r.Policy().Equal(h) })
		}
	}
}

// setList writes wanted as the list at path. It adds an empty list only if the file has
// other changes, so that an empty list alone never causes a write. It reports whether the entries changed.
func setList(f File, path []string, wanted []string) (changed bool) {
	n := f.Root().Get(path...)
	changed = !slices.Equal(f.Texts(path...), wanted)
	if !changed && (n.Exists() || !f.Changed()) {
		return false
	}
	// Never nil, which would be written as null and make Claude Code drop the file.
	f.Root().Set(path, jsonedit.Encode(append([]string{}, wanted...)))
	return changed
}
