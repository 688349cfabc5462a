package confine

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"fleet/internal/rule"
	"fleet/internal/system/git"
	"fleet/internal/system/realpath"
)

// Home stands for the home of whoever starts Claude Code. A synced file names it
// this way, so that the file is the same whichever user syncs it.
const Home = "~"

// HasWildcard reports whether the sandbox would take path for a pattern. It has no
// way to escape one.
func HasWildcard(path string) bool { return strings.ContainsAny(path, "*?[]") }

// Clean is [filepath.Clean], but for a relative path that would then start at [Home].
func Clean(path string) string {
	clean := filepath.Clean(path)
	if startsAtHome(clean) && !startsAtHome(path) {
		return "./" + clean
	}
	return clean
}

// startsAtHome reports whether a path is written from [Home].
func startsAtHome(path string) bool { return path == Home || strings.HasPrefix(path, Home+"/") }

func anyHolds(dirs []string, path string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return realpath.Within(dir, path) })
}

// Workspace is where a role starts. The zero value is a plain launch in the role's
// own folder, which is what a sync writes for.
type Workspace struct {
	// Dir is the absolute launch folder.
	Dir string
	// Checkout is the top of the working tree that holds Dir, if there is one.
	Checkout string
	// Home is the user's home. Without it, paths keep [Home].
	Home string
	// Private holds more paths to hide, such as a CLAUDE_CONFIG_DIR that only the
	// launch's environment names.
	Private []string
	// Readable holds more paths to show, such as the rest of the working tree.
	Readable []string
	// Guarded holds more paths that commands cannot write, such as git's configuration.
	Guarded []string
	// Limits holds what settings and a launcher's flags close, in addition to the role's denies and confine.
	Limits Limits
	// OnBranches holds those of [Workspace.MissingDeniedWrites] that another branch has.
	OnBranches []string
	// Repository is the one that commands can commit to. [Workspace.OpenRepository] sets it.
	Repository git.Repository
	// Skills is the folder of the role's skills, which a launch in another folder may read.
	Skills string
}

// rulePlace returns the folders at which the paths of a rule start in this launch.
func (w Workspace) rulePlace() rule.Place { return rule.Place{Project: w.Dir, Home: w.Home} }

// OpensHome reports whether the launch folder, which commands can always read and write, is the home or holds it.
func (w Workspace) OpensHome() bool {
	return w.Home != "" && realpath.Within(w.Dir, realpath.Of(w.Home))
}

// OpensHomeHint is the way out where [Workspace.OpensHome] holds.
const OpensHomeHint = "start the role in a folder of its own, such as a clone"

// Path returns where a path of the manifest leads in this launch.
func (w Workspace) Path(path string) string {
	switch {
	case startsAtHome(path):
		return filepath.Join(cmp.Or(w.Home, Home), path[len(Home):])
	case filepath.IsAbs(path):
		return filepath.Clean(path)
	}
	return filepath.Join(w.Dir, path)
}

// paths is [Workspace.Path] for several lists, without repeats. It is never nil, since
// Claude Code drops a file that has null for a list.
func (w Workspace) paths(lists ...[]string) []string {
	paths := []string{}
	seen := map[string]bool{}
	for _, path := range slices.Concat(lists...) {
		if path = w.Path(path); !seen[path] {
			paths = append(paths, path)
			seen[path] = true
		}
	}
	return paths
}
