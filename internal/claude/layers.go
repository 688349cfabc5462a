package claude

import (
	"slices"

	"fleet/internal/diag"
	"fleet/internal/jsonedit"
)

// Scope is a source of settings. A later scope overrides an earlier one.
type Scope int

// The scopes, weakest first.
const (
	// StateScope is the env of the user's .claude.json. It applies whatever --setting-sources says.
	StateScope Scope = iota
	UserScope
	// ProjectScope is the role's own file, the one that fleet writes.
	ProjectScope
	LocalScope
	// FlagScope is what --settings passes.
	FlagScope
	ManagedScope
)

// Layer is the settings that a build loads from one place.
type Layer struct {
	Scope Scope
	// Path is the file, or what stands for one in messages.
	Path string
	// Settings is empty if Err is set.
	Settings
	// Err says why the file cannot be read. Such a file could hold anything.
	Err error
}

// NewLayer makes a layer of text that is at hand, such as the value of --settings
// or a build's report of what it loaded.
func NewLayer(scope Scope, path string, data []byte) *Layer {
	settings, err := ParseSettings(path, data)
	if err != nil {
		return unreadableLayer(scope, path, err)
	}
	return &Layer{Scope: scope, Path: path, Settings: settings}
}

func unreadableLayer(scope Scope, path string, err error) *Layer {
	empty, _ := ParseSettings(path, nil) // Blank data always parses.
	return &Layer{Scope: scope, Path: path, Settings: empty, Err: err}
}

// Pos returns where a value of the layer is written. Only env is parsed out of
// .claude.json, so a place there has no line.
func (l *Layer) Pos(n jsonedit.Node) diag.Pos {
	if l.Scope == StateScope {
		return diag.Pos{File: l.Path}
	}
	return n.Pos()
}

// Layers is what one start of a build loads, weakest first.
type Layers []*Layer

// In returns the layers of the given scopes.
func (ls Layers) In(scopes ...Scope) Layers {
	return slices.DeleteFunc(slices.Clone(ls), func(l *Layer) bool { return !slices.Contains(scopes, l.Scope) })
}

// Of returns the strongest layer of a scope, or an empty one.
func (ls Layers) Of(scope Scope) *Layer {
	if in := ls.In(scope); len(in) > 0 {
		return in[len(in)-1]
	}
	return NewLayer(scope, "", nil)
}

// Effective returns the value at path in the strongest layer that sets it. The
// layer is nil if none does. Lists are not overridden: see [Layers.Texts].
func (ls Layers) Effective(path ...string) (jsonedit.Node, *Layer) {
	for _, l := range slices.Backward(ls) {
		if n := l.Get(path...); n.Exists() {
			return n, l
		}
	}
	return jsonedit.Node{}, nil
}

// Texts returns the list of strings at path, to which every layer adds.
func (ls Layers) Texts(path ...string) []string {
	var texts []string
	for _, l := range ls {
		texts = append(texts, l.Texts(path...)...)
	}
	return texts
}
