package confine

import (
	"maps"
	"path/filepath"
	"slices"

	"fleet/internal/policy"
)

// Layout says where the parts of a fleet are. Paths are absolute.
type Layout struct {
	Manifest string
	// Includes holds the files that the manifest includes, and the folders in which
	// a new file would be included too.
	Includes       []string
	StateDir, Hook string
	// IgnoreFile lists the [Placeholders] for git.
	IgnoreFile string
	Roles      []*policy.Role
}

// Fleet is what every confined role of one fleet is kept from.
type Fleet struct {
	layout Layout
	// roleFolders covers the folders of all roles with few paths.
	roleFolders []string
}

// rolesToHideParent is the number of roles from which the folder that they share is hidden
// whole. That keeps a role's file from growing with the fleet.
const rolesToHideParent = 8

// NewFleet works out once what does not depend on the role.
func NewFleet(layout Layout) *Fleet {
	return &Fleet{layout, coverRoles(layout)}
}

// coverRoles returns the default folder of roles, and what covers those elsewhere.
func coverRoles(layout Layout) []string {
	standard := filepath.Join(filepath.Dir(layout.Manifest), "roles")
	covers := map[string]bool{}
	level := map[string]int{}
	for _, role := range layout.Roles {
		if filepath.Dir(role.Dir) == standard || role.Dir == standard {
			covers[standard] = true
		} else {
			level[role.Dir]++
		}
	}
	// Roles may also be in folders such as agents/NAME/work, so two levels are tried.
	for _, up := range []func(string) string{filepath.Dir, func(dir string) string { return filepath.Dir(filepath.Dir(dir)) }} {
		below := map[string]int{}
		for dir := range level {
			below[up(dir)]++
		}
		maps.DeleteFunc(level, func(dir string, _ int) bool {
			crowded := below[up(dir)] >= rolesToHideParent && up(dir) != "/"
			if crowded {
				covers[up(dir)] = true
			}
			return crowded
		})
	}
	for dir := range level {
		covers[dir] = true
	}
	return slices.Sorted(maps.Keys(covers))
}

// Site is where a role stands in its fleet: all that its block depends on besides
// its policy. The state keeps it, to know what a sync wrote.
type Site struct {
	// Dir is the role's own folder.
	Dir string `json:"dir"`
	// Hidden holds the state directory, other roles' folders and the role's config_dir.
	Hidden []string `json:"hidden"`
	// Protected holds the manifest and the hook.
	Protected []string `json:"protected"`
	// HookPrograms holds the files that the role's settings have Claude Code run, and
	// ServerPrograms those of its .mcp.json. They may be relative.
	HookPrograms   []string `json:"hook_programs,omitempty"`
	ServerPrograms []string `json:"server_programs,omitempty"`
	// IgnoreFile tells git of the sandbox's placeholders.
	IgnoreFile string `json:"ignore_file,omitempty"`
}

// Site returns the site of a role. HookPrograms is left for whoever has read its
// settings file.
func (f *Fleet) Site(role *policy.Role) Site {
	hidden := []string{f.layout.StateDir}
	if role.ConfigDir != "" {
		hidden = append(hidden, role.ConfigDir)
	}
	for _, dir := range f.roleFolders {
		if dir != role.Dir {
			hidden = append(hidden, dir)
		}
	}
	protected := slices.Concat([]string{f.layout.Manifest, f.layout.Hook}, f.layout.Includes)
	return Site{Dir: role.Dir, Hidden: hidden, Protected: protected, IgnoreFile: f.layout.IgnoreFile}
}

// Equal reports whether two sites are the same. Nil is that of a role that is not confined.
func (s *Site) Equal(other *Site) bool {
	if s == nil || other == nil {
		return s == other
	}
	return s.Dir == other.Dir && s.IgnoreFile == other.IgnoreFile &&
		slices.Equal(s.Hidden, other.Hidden) && slices.Equal(s.Protected, other.Protected) &&
		slices.Equal(s.HookPrograms, other.HookPrograms) && slices.Equal(s.ServerPrograms, other.ServerPrograms)
}
