// Package settings turns a role's policy and the old bytes of its settings file
// into new bytes. It does no I/O.
package settings

import (
	"slices"
	"strings"

	"fleet/internal/diag"
	"fleet/internal/jsonedit"
	"fleet/internal/policy"
	"fleet/internal/rule"
)

// MaxSize is the largest settings file that fleet reads or writes.
const MaxSize = 4 << 20

// File is a settings file that Claude Code would load, once it is repaired.
type File struct {
	*jsonedit.Doc
}

// Parse reads a settings file, and refuses one that fleet could not lock: Claude
// Code drops a whole file for one known key of the wrong type.
func Parse(name string, data []byte) (File, error) {
	doc, err := jsonedit.Parse(name, data)
	if err != nil {
		return File{}, err
	}
	root := doc.Root()
	if t := TypeOf(root); t != policy.Object {
		return File{}, diag.At(root.Pos(), "the file holds %s, not an object", t)
	}
	for _, key := range policy.KnownKeys {
		if n := root.Get(key.Path...); n.Exists() && !key.Type.Accepts(TypeOf(n)) {
			return File{}, diag.At(n.Pos(), "%s is %s, but must be %s", strings.Join(key.Path, "."), TypeOf(n), key.Type)
		}
	}
	return File{doc}, nil
}

// Empty returns a file with nothing in it.
func Empty() File {
	f, _ := Parse("", nil) // Blank data always parses.
	return f
}

// TypeOf returns the type of a value that exists.
func TypeOf(n jsonedit.Node) policy.Type {
	switch n.Kind() {
	case jsonedit.Object:
		return policy.Object
	case jsonedit.String:
		return policy.Text
	case jsonedit.Number:
		return policy.Number
	case jsonedit.Bool:
		return policy.Bool
	case jsonedit.Array:
		for _, item := range n.Items() {
			if item.Kind() != jsonedit.String {
				return policy.List
			}
		}
		return policy.TextList
	default:
		return policy.Null
	}
}

// Rules returns the list of rules at path.
func (f File) Rules(path []string) []rule.Rule { return rule.ParseAll(texts(f.Root().Get(path...))...) }

// Policy returns the policy that is on disk: the lists, and those settings and
// handlers that one of owned lays claim to.
func (f File) Policy(owned ...policy.Policy) policy.Policy {
	p := policy.Policy{
		Allow:       f.Rules(policy.AllowPath),
		Deny:        f.Rules(policy.DenyPath),
		Directories: texts(f.Root().Get(policy.DirectoriesPath...)),
	}
	for _, o := range owned {
		for _, s := range o.Settings {
			if value := f.setting(s); value != nil && !hasPath(p.Settings, s.Path) {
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

// setting returns what the file holds in place of s, or nil.
func (f File) setting(s policy.Setting) []byte {
	n := f.Root().Get(s.Path...)
	if s.IsEmptyMap() && n.Kind() == jsonedit.Object {
		return s.Value
	}
	return n.JSON()
}

func hasPath(settings []policy.Setting, path []string) bool {
	return slices.ContainsFunc(settings, func(s policy.Setting) bool { return slices.Equal(s.Path, path) })
}

func texts(list jsonedit.Node) []string {
	out := make([]string, 0, list.Len())
	for _, item := range list.Items() {
		out = append(out, item.Text())
	}
	return out
}

// Loadable reports whether Claude Code loads the file as it was before repair.
func (f File) Loadable() bool {
	return !slices.ContainsFunc(f.Repairs, func(r string) bool { return r != jsonedit.BOM })
}
