package check

import (
	"path/filepath"
	"slices"
	"strings"

	"fleet/internal/diag"
	"fleet/internal/policy"
	"fleet/internal/rule"
)

// grant is an allow rule or a directory in a file that the manifest does not write.
type grant struct {
	Cause
	rule      rule.Rule
	directory string
}

func grantsOf(l *layer) []grant {
	var grants []grant
	for _, n := range l.Root().Get(policy.AllowPath...).Items() {
		if r := rule.Parse(n.Text()); grantsSomething(r) {
			c := cause(OutsideAllow, n.Pos(), "allows %s", discreet(r)).hint("%s", l.wayOut("allow"))
			grants = append(grants, grant{Cause: c, rule: r})
		}
	}
	for _, n := range l.Root().Get(policy.DirectoriesPath...).Items() {
		c := cause(OutsideDirectory, n.Pos(), "opens the folder %s", n.Text()).hint("%s", l.wayOut("directories"))
		grants = append(grants, grant{Cause: c, directory: n.Text()})
	}
	return grants
}

// wayOut is the hint for a grant that belongs under key in the manifest.
func (l *layer) wayOut(key string) string {
	hint := "remove it, and list what the role needs under " + key + " in the manifest"
	if l.scope == userScope {
		hint += "; or give the role a config_dir of its own"
	}
	return hint
}

// grantsSomething is false for an allow that is provably idle.
func grantsSomething(r rule.Rule) bool {
	code := flawOf(listed{r, allow}).code
	// A misplaced colon can still match a command that has one, or an IPv6 address.
	return slices.Contains([]Code{"", UnknownTool, ColonStar, DomainRule}, code) && !r.CarvesOut() && !slices.Contains(needNoRule, r.Tool())
}

// gains reports whether an allow from elsewhere gives the role more than it has.
func (s *subject) gains(r rule.Rule) bool {
	return !s.allowSet.alreadyAllows(r) && !s.denies(r)
}

func (s *subject) otherSettings() {
	for _, l := range s.layers {
		for _, g := range l.grants {
			if s.widenedBy(g, l.scope) {
				s.add(g.Cause)
			}
		}
	}
	s.switches()
	// The role's own mode overrides the user's.
	if mode, l := s.effective(policy.ModePath...); l != nil && l.scope > roleScope && mode.Text() != "dontAsk" {
		s.add(cause(OutsideMode, mode.Pos(), "sets the mode to %s, in place of dontAsk", mode.JSON()).hint("remove defaultMode from this file"))
	}
	s.sandbox()
}

func (s *subject) widenedBy(g grant, from scope) bool {
	if g.rule.IsZero() {
		return !s.worksIn(g.directory)
	}
	// In the user's file /path starts at the user's folder, unless a rule of the role
	// with the same text displaces it.
	if _, anchored := fromProject(g.rule); anchored && from == userScope {
		return !slices.Contains(s.allowed, g.rule)
	}
	return s.gains(g.rule)
}

// worksIn reports whether dir is, or lies below, a folder that the role already has.
func (s *subject) worksIn(dir string) bool {
	above := ancestors(s.resolve(dir), "/")
	return slices.Contains(above, s.dir) ||
		slices.ContainsFunc(s.role.Directories, func(own string) bool { return slices.Contains(above, s.resolve(own)) })
}

// resolve returns the real path of an entry of additionalDirectories.
func (s *subject) resolve(dir string) string {
	switch {
	case dir == "~" || strings.HasPrefix(dir, "~/"):
		dir = filepath.Join("/", s.user.Home, dir[1:])
	case !filepath.IsAbs(dir):
		dir = filepath.Join(s.dir, dir)
	}
	return s.realPath(filepath.Clean(dir))
}

// ownFile finds what the role's file grants beyond the manifest. A check leaves
// that to the plan, which sees every difference.
func (s *subject) ownFile() {
	for _, l := range s.layers {
		if l.scope != roleScope || l.faults != nil {
			continue
		}
		for _, g := range grantsOf(l) {
			if s.widenedBy(g, l.scope) {
				s.add(g.hint(syncHint))
			}
		}
		onDisk := l.Rules(policy.DenyPath)
		if !l.Locked(s.options.Hook) || slices.ContainsFunc(s.role.Deny, func(r rule.Rule) bool { return !slices.Contains(onDisk, r) }) {
			s.add(cause(OutOfSync, inFile(l.path), "lacks a deny or a part of the lock, until the next sync").hint(syncHint))
		}
	}
}

func (s *subject) plugins() {
	for _, l := range s.layers {
		for name, n := range l.Root().Get("enabledPlugins").Members() {
			if _, strongest := s.effective("enabledPlugins", name); strongest == l && !isFalse(n) {
				c := pluginCause(name, s.placeOf(l, "enabledPlugins", name))
				if l.scope > roleScope {
					c = c.hint("set it to false in this file, which overrides the manifest, or read it and accept %s", Plugin)
				}
				s.add(c)
			}
		}
	}
}

func pluginCause(id string, pos diag.Pos) Cause {
	return cause(Plugin, pos, "enables the plugin %s, whose hooks and skills can allow more", id).
		hint("set it to false under settings.enabledPlugins in the manifest, or read it and accept %s", Plugin)
}
