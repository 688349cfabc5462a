package rule

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// Place is where a role runs. It is all that the model knows of the file system.
type Place struct {
	// Project is the absolute, real path of the folder that the role starts in.
	Project string
	// Home is the absolute path of the user's home.
	Home string
	// Resolve follows the symlinks in an absolute path, whose end need not exist.
	// If it is nil, there are none.
	Resolve func(path string) string
	// Exists reports whether an absolute path exists. If it is nil, package lint does
	// not look for a mistaken anchor.
	Exists func(path string) bool
}

// An unnamed project or home is taken to be apart from every path that a rule names.
func (at Place) project() string { return path.Clean(cmp.Or(at.Project, "/PROJECT")) }
func (at Place) home() string    { return path.Clean(cmp.Or(at.Home, "/HOME")) }

// Abs returns the absolute path that a call of a file tool names.
func (at Place) Abs(c Call) string { return at.abs(at.dirOf(c), c.subject()) }

func (at Place) dirOf(c Call) string { return at.abs(at.project(), c.Dir) }

func (at Place) abs(dir, file string) string {
	switch {
	case file == "~" || strings.HasPrefix(file, "~/"):
		return path.Join(at.home(), file[1:])
	case path.IsAbs(file):
		return path.Clean(file)
	}
	return path.Join(dir, file)
}

func (at Place) resolve(file string) string {
	if at.Resolve == nil {
		return file
	}
	return cmp.Or(at.Resolve(file), file)
}

// spellings returns an absolute path, and where it leads if that is elsewhere.
func (at Place) spellings(file string) []string {
	return slices.Compact([]string{file, at.resolve(file)})
}

// short writes an absolute path as a call under expect would.
func (at Place) short(file string) string {
	rest, inProject := strings.CutPrefix(file, at.project()+"/")
	// A leading ~ would be read as the home, and a colon as a parameter.
	if inProject && !strings.HasPrefix(rest, "~") && !strings.Contains(rest, ":") {
		return rest
	}
	if rest, ok := strings.CutPrefix(file, at.home()+"/"); ok && at.Home == "" {
		return "~/" + rest
	}
	return file
}
