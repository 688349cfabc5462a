package confine

import (
	"path/filepath"
	"slices"

	"fleet/internal/policy"
	"fleet/internal/system/realpath"
)

// crowds holds, for a parent, a grandparent and so on, the number of paths from which that
// folder is named in their place. That keeps a role's file from growing with the fleet.
// A distant folder takes more, since it is likelier to hold other things too.
var crowds = []int{8, 8, 32, 32, 32, 32}

// systemFolders are never named in place of what they hold, since commands need the rest of them.
var systemFolders = []string{"/", "/etc", "/tmp", "/usr", "/usr/local", "/var"}

// coverRoles returns the default folder of roles, and what covers those elsewhere.
func coverRoles(layout Layout) []string {
	standard := filepath.Join(filepath.Dir(layout.Manifest), "roles")
	var covers []string
	var elsewhere []string
	for _, role := range layout.Roles {
		if filepath.Dir(role.Dir) == standard || role.Dir == standard {
			covers = []string{standard}
		} else {
			elsewhere = append(elsewhere, role.Dir)
		}
	}
	return sortedSet(append(covers, cover(elsewhere)...))
}

// coverSources returns what covers the manifest and the files that it includes. A folder of included
// files below the manifest's is named whole, so that a new team changes no other role's file.
func coverSources(layout Layout) []string {
	var folders []string
	for _, folder := range layout.IncludedFolders {
		if realpath.Within(filepath.Dir(layout.Manifest), folder) {
			folders = append(folders, folder)
		}
	}
	paths := append([]string{layout.Manifest}, folders...)
	for _, file := range layout.IncludedFiles {
		if !anyHolds(folders, file) {
			paths = append(paths, file)
		}
	}
	return cover(paths)
}

// coverIncludedFolders returns what covers the folders from which files are included. It leaves out a
// parent that holds a role's folder, which a guard would close. [coverSources] hides that parent.
func coverIncludedFolders(layout Layout) []string {
	return slices.DeleteFunc(cover(layout.IncludedFolders), func(folder string) bool {
		holdsRole := slices.ContainsFunc(layout.Roles, func(role *policy.Role) bool {
			return realpath.Within(folder, role.Dir)
		})
		return holdsRole && !slices.Contains(layout.IncludedFolders, folder)
	})
}

// cover returns a short, sorted list of paths that together hold all the given ones.
func cover(paths []string) []string {
	paths = sortedSet(paths)
	for i, crowd := range crowds {
		if fewer := replaceCrowded(paths, i+1, crowd); len(fewer) < len(paths) {
			return cover(fewer)
		}
	}
	return paths
}

// replaceCrowded names a folder in place of the paths that lie so many levels below it, if they are a crowd.
func replaceCrowded(paths []string, levels, crowd int) []string {
	below := map[string][]string{}
	for _, path := range paths {
		folder := path
		for range levels {
			folder = filepath.Dir(folder)
		}
		below[folder] = append(below[folder], path)
	}
	var replaced []string
	for folder, members := range below {
		if len(members) >= crowd && !slices.Contains(systemFolders, folder) {
			replaced = append(replaced, folder)
		} else {
			replaced = append(replaced, members...)
		}
	}
	return replaced
}

func sortedSet(paths []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(paths)))
}
