package plan

import (
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"fleet/internal/claude"
	"fleet/internal/confine"
	"fleet/internal/manifest"
	"fleet/internal/policy"
	"fleet/internal/policy/change"
	"fleet/internal/settings"
	"fleet/internal/state"
	"fleet/internal/system/realpath"
)

// sites tells where each confined role stands in one fleet.
type sites struct {
	fleet func() *confine.Fleet
	// reader is nil where the disk is not to be read.
	reader *claude.Reader
}

func newSites(m *manifest.Manifest, o manifest.Options, reader *claude.Reader) sites {
	return sites{sync.OnceValue(func() *confine.Fleet {
		return confine.NewFleet(confine.Layout{
			Manifest:        m.Path(),
			IncludedFiles:   includedFiles(m),
			IncludedFolders: includedFolders(m),
			StateDir:        o.StateDir,
			Hook:            o.Hook,
			GitFolder:       state.Dir(o.StateDir).GitFolder(),
			Roles:           m.Roles,
		})
	}), reader}
}

// of returns the site of a role, or nil if the role is not confined and was not at the
// last sync. Until the file is parsed, its hook programs are taken to be as they were.
func (s sites) of(role *policy.Role, last *state.Written) *confine.Site {
	wasConfined := last != nil && last.Site != nil
	if role.Confine == nil && !wasConfined {
		return nil
	}
	site := s.fleet().Site(role)
	if wasConfined {
		site.HookPrograms = last.Site.HookPrograms
	}
	if s.reader != nil {
		// What lies in .claude is guarded with that folder, and fleet's own instructions come and go with each sync.
		site.Imports = slices.DeleteFunc(claude.ImportedFiles(role.Dir), func(path string) bool {
			return realpath.Within(filepath.Join(role.Dir, ".claude"), path)
		})
		for _, file := range s.reader.MCPFiles(role.Dir) {
			for _, server := range file.Servers {
				programs := confine.ProgramsOfArgs(server.Command, server.Args)
				site.ServerPrograms = append(site.ServerPrograms, programs...)
			}
		}
	}
	return &site
}

// sandboxOf returns the keys that confine gave a file, or is to give it.
func sandboxOf(w *state.Written) policy.Policy {
	if w == nil {
		return policy.Policy{}
	}
	return policy.Policy{Settings: confine.Settings(w.Policy, w.Site)}
}

// editSandbox gives file the keys that confine makes, and takes out those that it made
// before. It returns the changes that the policy's own do not explain: hand edits,
// and what follows from the rest of the fleet. The file must hold the wanted policy.
func editSandbox(file settings.File, wanted, last *state.Written, found policy.Policy) []change.Change {
	if wanted.Policy.Confine == nil {
		wanted.Site = nil
	}
	if wanted.Site != nil {
		site := *wanted.Site
		site.HookPrograms = hookPrograms(file, wanted.Hook.Program)
		wanted.Site = &site
	}
	before := sandboxOf(last)
	after := sandboxOf(wanted)
	file.SetSettings(slices.Concat(wanted.Policy.Settings, after.Settings), before.Settings)
	newDenies := file.SetSandboxDenies(wanted.Policy)
	if before.Settings == nil || after.Settings == nil {
		return nil
	}
	var changes []change.Change
	for _, written := range before.Settings {
		if !slices.ContainsFunc(found.Settings, written.Equal) {
			changes = append(changes, change.Change{
				Op:     change.Modify,
				Kind:   change.Confine,
				Value:  written.Key(),
				Effect: change.Narrows,
				Drift:  true,
			})
		}
	}
	if newDenies || !wanted.Site.Equal(last.Site) {
		changes = append(changes, settings.NewSandboxPaths)
	}
	return changes
}

// hookPrograms returns the files that Claude Code runs, outside the sandbox, because
// the settings say so. Whoever put a hook there, a command must not rewrite it.
func hookPrograms(file settings.File, fleetHook string) []string {
	var programs []string
	for event := range file.Get("hooks").Members() {
		for _, h := range file.Handlers(event) {
			if h.Node.Get("args").Exists() {
				programs = append(programs, confine.ProgramsOfArgs(h.Command(), claude.Texts(h.Node.Get("args")))...)
			} else if !h.IsFleets(fleetHook) {
				programs = append(programs, confine.ProgramsOfLine(h.Command())...)
			}
		}
	}
	for _, path := range claude.ProgramKeys {
		programs = append(programs, confine.ProgramsOfLine(file.Get(path...).Text())...)
	}
	slices.Sort(programs)
	return slices.Compact(programs)
}

// ManifestFiles returns the paths of the top file, of each file that it includes, and of the sources.
func ManifestFiles(m *manifest.Manifest) []string {
	return slices.Concat([]string{m.Path()}, includedFiles(m), slices.Sorted(maps.Keys(m.Sources)))
}

// includedFiles returns the files that were included, and those that are named and could not be read.
func includedFiles(m *manifest.Manifest) []string {
	files := slices.DeleteFunc(slices.Clone(m.Include), confine.HasWildcard)
	for name := range m.Texts {
		if name != m.Name {
			files = append(files, m.PathOf(name))
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
}

// includedFolders returns, for each pattern, the folder in which a new file would be included too.
func includedFolders(m *manifest.Manifest) []string {
	var folders []string
	for _, pattern := range m.Include {
		folder := pattern
		for confine.HasWildcard(folder) {
			folder = filepath.Dir(folder)
		}
		// Roles write below the manifest's own folder, so there only the files can be protected.
		if folder != pattern && folder != m.Dir {
			folders = append(folders, folder)
		}
	}
	return folders
}

// Sites returns a function that tells where a confined role of m stands in its fleet.
func Sites(m *manifest.Manifest, o manifest.Options) func(*policy.Role) confine.Site {
	all := newSites(m, o, nil)
	return func(role *policy.Role) confine.Site { return all.fleet().Site(role) }
}
