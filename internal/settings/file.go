// Package settings turns a role's policy and the old bytes of its settings file
// into new bytes. It does no I/O.
package settings

import (
	"slices"

	"fleet/internal/claude"
	"fleet/internal/diag"
	"fleet/internal/jsonedit"
	"fleet/internal/policy"
	"fleet/internal/rule"
)

// MaxSize is the largest settings file that fleet reads or writes.
const MaxSize = claude.MaxSettingsSize

// File is a settings file that Claude Code would load, once it is repaired.
type File struct {
	claude.Settings
}

// Parse reads a settings file, and refuses one that fleet could not lock, because a key
// that it writes into has the wrong type.
func Parse(name string, data []byte) (File, error) {
	doc, err := jsonedit.Parse(name, data)
	if err != nil {
		return File{}, err
	}
	root := doc.Root()
	if t := claude.TypeOf(root); t != policy.Object {
		return File{}, diag.At(root.Pos(), "the file holds %s, not an object", t)
	}
	file := File{claude.Settings{Doc: doc}}
	if problem := file.Uneditable(); problem != nil {
		return File{}, problem
	}
	return file, nil
}

// Empty returns a file with nothing in it.
func Empty() File {
	f, _ := Parse("", nil) // Blank data always parses.
	return f
}

// Policy returns the policy that is on disk: the lists, and those settings and
// handlers that one of owned lays claim to.
func (f File) Policy(owned ...policy.Policy) policy.Policy {
	denies, _ := f.SplitDenies()
	p := policy.Policy{
		Allow:       f.Rules(rule.Allow),
		Deny:        denies,
		Directories: f.Texts(policy.DirectoriesPath...),
	}
	for _, o := range owned {
		for _, s := range o.Settings {
			if value := f.valueOf(s); value != nil && !hasPath(p.Settings, s.Path) {
				p.Settings = append(p.Settings, policy.Setting{Path: s.Path, Value: value})
			}
		}
		for _, h := range o.Handlers {
			if f.hasHandler(h) && !slices.ContainsFunc(p.Handlers, h.Equal) {
				p.Handlers = append(p.Handlers, h)
			}
		}
	}
	return p
}

// valueOf returns what the file holds in place of s, or nil.
func (f File) valueOf(s policy.Setting) []byte {
	n := f.Root().Get(s.Path...)
	if s.IsEmptyMap() && n.Kind() == jsonedit.Object {
		return s.Value
	}
	return n.JSON()
}

func hasPath(settings []policy.Setting, path []string) bool {
	return slices.ContainsFunc(settings, func(s policy.Setting) bool { return slices.Equal(s.Path, path) })
}
