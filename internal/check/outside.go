package check

import (
	"cmp"
	"slices"

	"fleet/internal/claude"
	"fleet/internal/policy"
	"fleet/internal/rule"
	"fleet/internal/rule/lint"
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
	for _, entry := range l.RuleEntries(rule.Allow) {
		if lint.GrantsSomething(entry.Rule) {
			c := cause(OutsideAllow, entry.Node.Pos(), "allows %s", entry.Rule.Redacted()).
				hint("%s", moveHint(l, "allow"))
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

// widens reports whether a grant in a file of that scope gives the role more than the manifest does.
func widens(rc *roleChecker, g grant, from claude.Scope) bool {
	if g.rule.IsZero() {
		dir := rc.rules.Place().Abs(rule.Call{Tool: "Read", Input: g.directory})
		return !rc.rules.InWorkingDirectory(rc.reader.RealPath(dir))
	}
	// In the user's file /path starts at the user's folder, unless a rule of the role
	// with the same text displaces it.
	if anchor, _, isPath := g.rule.Anchor(); isPath && anchor == rule.ProjectAnchor && from == claude.UserScope {
		return !slices.Contains(rc.role.Allow, g.rule)
	}
	return rc.gains(g.rule)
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
	for _, s := range rc.layers.ModeOff() {
		mode := cmp.Or(s.Layer.Mode(), "default")
		if s.Layer.Scope <= claude.ProjectScope {
			mode = "default"
		}
		rc.report(cause(OutsideMode, s.Pos, "%s sets the mode to %q, in place of dontAsk", s.Key, mode).
			hint("remove %s from this file", s.Key))
	}
}
