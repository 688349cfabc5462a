package confine

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fleet/internal/jsonedit"
	"fleet/internal/rule"
	"fleet/internal/system/realpath"
)

// Limits holds what the settings that a launch leaves out would close in the sandbox.
type Limits struct {
	denyRead      []string
	denyWrite     []string
	deniedDomains []string
	variables     []string
}

// Add takes in a value of a file whose relative paths start at the folder base. It reports whether the value is
// one that a [Block] can hold.
func (l *Limits) Add(value Value, base string) bool {
	if value.Node.Kind() != jsonedit.Array {
		return false
	}
	var texts []string
	for _, item := range value.Node.Items() {
		if value.Key.Name == keyHiddenVariables {
			item = item.Get("name")
		}
		if item.Kind() != jsonedit.String || item.Text() == "" {
			return false
		}
		texts = append(texts, item.Text())
	}
	switch value.Key.Name {
	case keyDenyRead:
		l.denyRead = append(l.denyRead, startingAt(base, texts)...)
	case keyDenyWrite:
		l.denyWrite = append(l.denyWrite, startingAt(base, texts)...)
	case keyDeniedDomains:
		l.deniedDomains = append(l.deniedDomains, texts...)
	case keyHiddenVariables:
		l.variables = append(l.variables, texts...)
	default:
		return false
	}
	return true
}

func startingAt(base string, paths []string) []string {
	var whole []string
	for _, path := range paths {
		if !filepath.IsAbs(path) && !startsAtHome(path) {
			path = filepath.Join(base, path)
		}
		whole = append(whole, path)
	}
	return whole
}

// AddDenies takes in the paths that rules close. Claude Code passes the denies of a file to the sandbox, but not
// those of its command line.
func (l *Limits) AddDenies(denies []rule.Rule, launch Workspace) {
	place := rule.Place{Project: launch.Dir, Home: launch.Home}
	for _, deny := range denies {
		pattern := deny.Glob(place)
		path, whole := deny.LiteralPath(place)
		// Writes cannot be closed by a pattern, so a name at any depth is closed only in the launch folder.
		name, atAnyDepth := strings.CutPrefix(strings.TrimSuffix(pattern, "/**"), launch.Dir+"/**/")
		switch {
		case pattern == "":
		case deny.Tool() == "Read" && whole:
			l.denyRead = append(l.denyRead, path)
		case deny.Tool() == "Read":
			l.denyRead = append(l.denyRead, pattern)
		case deny.Tool() == "Edit" && whole:
			l.denyWrite = append(l.denyWrite, path)
		case deny.Tool() == "Edit" && atAnyDepth && !HasWildcard(name):
			l.denyWrite = append(l.denyWrite, filepath.Join(launch.Dir, name))
		}
	}
}

// readDenies returns a rule for each path or pattern that the limits hide.
func (l *Limits) readDenies(launch Workspace) []rule.Rule {
	var denies []rule.Rule
	for _, path := range launch.paths(l.denyRead) {
		if HasWildcard(path) {
			denies = append(denies, rule.ForGlob("Read", path))
		} else {
			denies = append(denies, ReadDeny(path))
		}
	}
	return denies
}

// PathsToIgnore returns what git could not add in the launch folder: the hidden paths, and the unwritable ones that
// do not exist and so get a placeholder.
func (l *Limits) PathsToIgnore(launch Workspace) []string {
	absent := slices.DeleteFunc(launch.paths(l.denyWrite), func(path string) bool {
		_, err := os.Lstat(path)
		return err == nil
	})
	return slices.DeleteFunc(launch.paths(l.denyRead, absent), func(path string) bool {
		return HasWildcard(path) || !realpath.Within(launch.Dir, filepath.Dir(path))
	})
}

// Keep adds the limits to the block of a launch.
func (b *Block) Keep(limits Limits, launch Workspace) {
	b.Filesystem.DenyRead = launch.paths(b.Filesystem.DenyRead, limits.denyRead)
	b.Filesystem.DenyWrite = launch.paths(b.Filesystem.DenyWrite, limits.denyWrite)
	b.Network.DeniedDomains = slices.Concat(b.Network.DeniedDomains, limits.deniedDomains)
	b.Credentials.Hide(limits.variables)
}
