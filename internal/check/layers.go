package check

import (
	"path/filepath"
	"slices"
	"strings"

	"fleet/internal/claude"
	"fleet/internal/diag"
	"fleet/internal/jsonedit"
	"fleet/internal/policy"
	"fleet/internal/settings"
)

// scope is a kind of settings file. A later one overrides an earlier.
type scope int

const (
	userScope scope = iota
	roleScope
	localScope
	managedScope
)

// source is a settings file that a role loads.
type source struct {
	path  string
	scope scope
}

// layer is a settings file, and what can be said of it without knowing the role.
type layer struct {
	source
	// File is empty if it is missing or cannot be read.
	settings.File
	// faults says why the file cannot be read, or would be dropped. What a dropped
	// file grants is still reported, since mending the file would set it loose.
	faults  []Cause
	skipped []Cause
	grants  []grant
	hooks   []foreignHook
}

func (s *subject) loadLayers() {
	var sources []source
	// For a role in its user's home, the two are one file.
	if s.userErr == nil && s.realPath(s.user.Dir()) != filepath.Join(s.dir, ".claude") {
		sources = append(sources, source{s.user.SettingsPath(), userScope})
	}
	sources = append(sources, source{s.role.SettingsPath(), roleScope})
	for _, path := range claude.LocalFiles(s.dir) {
		sources = append(sources, source{path, localScope})
	}
	managed, err := s.managedFiles()
	if err != nil && !absent(err) {
		s.add(unreadable(s.options.ManagedDir, err))
	}
	for _, path := range managed {
		sources = append(sources, source{path, managedScope})
	}
	for _, src := range sources {
		var l *layer
		if src.scope == roleScope {
			l = s.readLayer(src)
		} else {
			l = s.sharedLayers.Get(src, s.readLayer)
		}
		if l != nil {
			s.layers = append(s.layers, l)
			s.add(l.faults...)
		}
	}
}

// readLayer returns nil for a file that is missing or empty.
func (c *checker) readLayer(src source) *layer {
	doc, err := readJSON(src.path)
	if doc == nil && err == nil {
		return nil
	}
	if err != nil {
		return &layer{source: src, File: settings.Empty(), faults: []Cause{unreadable(src.path, err)}}
	}
	l := &layer{source: src, File: settings.File{Settings: claude.Settings{Doc: doc}}}
	l.faults = l.whyDropped()
	l.skipped = skippedRules(l)
	l.hooks = c.foreignHooks(l)
	if src.scope != roleScope {
		l.grants = grantsOf(l)
	}
	return l
}

func (l *layer) whyDropped() []Cause {
	effect, repair := "Claude Code drops the whole file", "take that out"
	if l.scope == roleScope {
		effect, repair = "Claude Code drops the whole file and the role is not locked down", "fleet sync repairs it"
	}
	// In a managed file, a wrong value costs only its own key.
	if p := l.Dropped(); p != nil && (l.scope != managedScope || l.Root().Kind() != jsonedit.Object) {
		return []Cause{cause(SettingsDropped, p.Pos, "%s, so %s", p.Err, effect).hint("mend that value, or remove it")}
	}
	if !l.Loadable() {
		flaws := slices.DeleteFunc(slices.Clone(l.Repairs), func(r string) bool { return r == jsonedit.BOM })
		return []Cause{cause(SettingsDropped, inFile(l.path), "it has %s, so %s", strings.Join(flaws, " and "), effect).hint("%s", repair)}
	}
	return nil
}

// effective returns a key's value in the strongest file that sets it, or a nil layer.
func (s *subject) effective(path ...string) (jsonedit.Node, *layer) {
	for _, l := range slices.Backward(s.layers) {
		if n := l.Root().Get(path...); n.Exists() {
			return n, l
		}
	}
	return jsonedit.Node{}, nil
}

// placeOf returns where the operator would change a key: in the manifest, if that
// is what put it into the role's file.
func (s *subject) placeOf(l *layer, path ...string) diag.Pos {
	i := slices.IndexFunc(s.role.Settings, func(owned policy.Setting) bool { return slices.Equal(owned.Path, path) })
	if l.scope == roleScope && i >= 0 {
		return s.role.Origins.Settings[i].Pos
	}
	return l.Root().Get(path...).Pos()
}

func isTrue(n jsonedit.Node) bool { return n.Kind() == jsonedit.Bool && string(n.JSON()) == "true" }

func isFalse(n jsonedit.Node) bool { return n.Kind() == jsonedit.Bool && !isTrue(n) }
