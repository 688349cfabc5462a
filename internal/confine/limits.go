package confine

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fleet/internal/jsonedit"
	"fleet/internal/policy"
	"fleet/internal/rule"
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
		switch {
		case value.Key.Name == keyHiddenVariables:
			item = item.Get("name")
		case value.Key.Name == keyHiddenFiles && !masksCredential(item.JSON()):
			item = item.Get("path")
		}
		if item.Kind() != jsonedit.String || item.Text() == "" {
			return false
		}
		texts = append(texts, item.Text())
	}
	switch value.Key.Name {
	case keyDenyRead, keyHiddenFiles:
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

// AddHiddenFiles takes in the files that a role's own settings hide as credentials.
func (l *Limits) AddHiddenFiles(settings jsonedit.Node, base string) {
	for _, value := range Values(settings) {
		if value.Key.Name == keyHiddenFiles {
			l.Add(value, base)
		}
	}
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
	place := launch.rulePlace()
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

// deniedWrites returns the paths that commands cannot write besides those in the role's [Block]. Claude Code itself
// passes the role's own denies to the sandbox.
func (w Workspace) deniedWrites(p policy.Policy) []string {
	var own Limits
	isOther := func(deny rule.Rule) bool { return deny.Tool() != "Edit" }
	own.AddDenies(slices.DeleteFunc(slices.Clone(p.Deny), isOther), w)
	return w.paths(own.denyWrite, w.Limits.denyWrite)
}

// MissingDeniedWrites returns the paths that a deny keeps commands from writing, and that get a placeholder since
// they do not exist.
func (w Workspace) MissingDeniedWrites(p policy.Policy) []string {
	return slices.DeleteFunc(w.deniedWrites(p), func(path string) bool {
		_, err := os.Lstat(path)
		return err == nil
	})
}

// Keep adds the limits to the block of a launch.
func (b *Block) Keep(limits Limits, launch Workspace) {
	b.Filesystem.DenyRead = launch.paths(b.Filesystem.DenyRead, limits.denyRead)
	b.Filesystem.DenyWrite = launch.paths(b.Filesystem.DenyWrite, limits.denyWrite)
	b.Network.DeniedDomains = slices.Concat(b.Network.DeniedDomains, limits.deniedDomains)
	b.Credentials.Hide(limits.variables)
}
