package check

import (
	"path/filepath"
	"slices"
	"strings"

	"fleet/internal/claude"
	"fleet/internal/policy"
	"fleet/internal/rule"
)

// grant is an allow rule or a directory in a settings file, and the finding that it
// is for a role that lacks it.
type grant struct {
	Cause
	rule      rule.Rule
	directory string
}

func grantsOf(l *claude.Layer) []grant {
	var grants []grant
	for _, entry := range l.RuleEntries(claude.AllowList) {
		if grantsSomething(entry.Rule) {
			c := cause(OutsideAllow, entry.Node.Pos(), "allows %s", redactRule(entry.Rule)).hint("%s", moveHint(l, "allow"))
			grants = append(grants, grant{Cause: c, rule: entry.Rule})
		}
	}
	for _, n := range l.Get(policy.DirectoriesPath...).Items() {
		c := cause(OutsideDirectory, n.Pos(), "opens the folder %s", n.Text()).hint("%s", moveHint(l, "directories"))
		grants = append(grants, grant{Cause: c, directory: n.Text()})
	}
	return grants
}

// moveHint is the hint for a grant that belongs under key in the manifest.
func moveHint(l *claude.Layer, key string) string {
	hint := "remove it, and list what the role needs under " + key + " in the manifest"
	if l.Scope == claude.UserScope {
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

// checkOutsideGrants finds the allows and directories that other files add to the role.
func checkOutsideGrants(rc *roleChecker) {
	for _, file := range rc.files {
		for _, g := range file.grants {
			if widens(rc, g, file.Scope) {
				rc.report(g.Cause)
			}
		}
	}
}

func widens(rc *roleChecker, g grant, from claude.Scope) bool {
	if g.rule.IsZero() {
		return !worksIn(rc, g.directory)
	}
	// In the user's file /path starts at the user's folder, unless a rule of the role
	// with the same text displaces it.
	if _, anchored := fromProject(g.rule); anchored && from == claude.UserScope {
		return !slices.Contains(rc.allowed, g.rule)
	}
	return rc.gains(g.rule)
}

// worksIn reports whether dir is, or lies below, a folder that the role already has.
func worksIn(rc *roleChecker, dir string) bool {
	above := claude.Ancestors(resolveDirectory(rc, dir), "/")
	return slices.Contains(above, rc.dir) ||
		slices.ContainsFunc(rc.role.Directories, func(own string) bool { return slices.Contains(above, resolveDirectory(rc, own)) })
}

// resolveDirectory returns the real path of an entry of additionalDirectories.
func resolveDirectory(rc *roleChecker, dir string) string {
	switch {
	case dir == "~" || strings.HasPrefix(dir, "~/"):
		dir = filepath.Join("/", rc.user.Home, dir[1:])
	case !filepath.IsAbs(dir):
		dir = filepath.Join(rc.dir, dir)
	}
	return rc.reader.RealPath(filepath.Clean(dir))
}

// checkSwitches finds the keys of other files that turn part of the lock off.
func checkSwitches(rc *roleChecker) {
	report := func(code Code, switches []claude.Switch, effect string) {
		for _, s := range switches {
			// A sync puts the role's own file right, so there it is out-of-sync.
			if s.Layer.Scope != claude.ProjectScope {
				rc.report(cause(code, s.Pos, "%s %s", s.Key, effect).hint("remove %s from this file", s.Key))
			}
		}
	}
	report(HooksDisabled, rc.layers.HooksOff(), "turns fleet's hook off, so a prompt waits for a person")
	report(RulesDisabled, rc.layers.RulesOff(), "makes Claude Code ignore the role's rules, its denies too")
	// The role's own mode overrides the user's.
	if mode, l := rc.layers.Effective(policy.ModePath...); l != nil && l.Scope > claude.ProjectScope && mode.Text() != "dontAsk" {
		rc.report(cause(OutsideMode, mode.Pos(), "sets the mode to %s, in place of dontAsk", mode.JSON()).hint("remove defaultMode from this file"))
	}
}
