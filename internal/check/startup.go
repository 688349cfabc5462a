package check

import (
	"slices"

	"fleet/internal/claude"
	"fleet/internal/rule"
)

// userState returns the state of the role's user. If there is none to be had,
// checkUser or checkSettingsFiles says why.
func userState(rc *roleChecker) (claude.State, bool) {
	if rc.userErr != nil {
		return claude.State{}, false
	}
	state, err := rc.reader.State(rc.user)
	return state, err == nil
}

// checkTrust finds a folder in which Claude Code ignores the role's allows.
func checkTrust(rc *roleChecker) {
	state, ok := userState(rc)
	if !ok || state.Projects[rc.project()].Trusted {
		return
	}
	what := "folder"
	effect := "outside fleet run its allow rules are ignored"
	if rc.repository != "" {
		what = "git repository"
	}
	// Trust in another folder up to the repository's root spares the dialog, if nothing is granted.
	hasAllow := slices.ContainsFunc(rc.role.Allow, func(r rule.Rule) bool { return !r.SkippedInAllow() })
	trustedAbove := slices.ContainsFunc(claude.Ancestors(rc.dir, rc.repository), func(dir string) bool {
		return state.Projects[dir].Trusted
	})
	if hasAllow || len(rc.role.Directories) > 0 || !trustedAbove {
		effect += " and an interactive start waits"
	}
	rc.report(cause(Untrusted, inFile(rc.user.StatePath()), "the role's %s is not trusted, so %s", what, effect).
		hint("run fleet trust"))
}

// checkMCPApprovals finds the servers at which an interactive start waits.
func checkMCPApprovals(rc *roleChecker) {
	state, ok := userState(rc)
	if !ok {
		return
	}
	const advice = "list it under settings.enabledMcpjsonServers or settings.disabledMcpjsonServers in the manifest"
	for _, file := range rc.reader.MCPFiles(rc.dir) {
		if file.Err != nil {
			rc.report(unreadable(file.Path, file.Err))
		}
		for _, server := range file.Servers {
			if isManifestServer(rc, file, server.Name) {
				continue
			}
			switch rc.layers.Approval(server.Name, state.Projects[rc.project()]) {
			case claude.ApprovedWithAll:
				const message = "enableAllProjectMcpServers starts the MCP server %s, which the manifest does not name"
				rc.report(cause(MCPUnlisted, server.Pos, message, server.Name).hint(advice))
			case claude.Undecided:
				const message = "nobody has approved the MCP server %s, so an interactive start waits"
				rc.report(cause(MCPUnapproved, server.Pos, message, server.Name).hint(advice))
			default:
			}
		}
	}
}

// checkImports finds a CLAUDE.md at whose imports an interactive start waits.
func checkImports(rc *roleChecker) {
	if state, ok := userState(rc); ok && !state.Projects[rc.project()].AskedAboutImports {
		for _, found := range rc.reader.ExternalImports(rc.dir, rc.user) {
			const message = "imports %s from outside the role's folder, so an interactive start waits"
			rc.report(cause(ImportDialog, found.Pos, message, found.Path).
				hint("remove the import, or start the role with -p"))
		}
	}
}

// checkRuleDialogs finds the rules of settings files at which an interactive start waits.
func checkRuleDialogs(rc *roleChecker) {
	for _, file := range rc.files {
		rc.report(file.ruleDialogs...)
	}
}

// ruleDialogsOf finds the rules of a file that Claude Code skips. It leaves out the lists that the manifest
// writes, since those are judged in the manifest.
func ruleDialogsOf(l *claude.Layer) []Cause {
	lists := []rule.List{rule.Allow, rule.Deny, rule.Ask}
	if l.Scope == claude.ProjectScope {
		lists = []rule.List{rule.Ask}
	}
	var causes []Cause
	for _, in := range lists {
		for _, entry := range l.RuleEntries(in) {
			if entry.Rule.Skipped(in) {
				// A malformed rule cannot be taken apart, so none of it is safe to print.
				const message = "Claude Code skips this %s rule, and an interactive start waits at a warning about it"
				causes = append(causes, cause(RuleDialog, entry.Node.Pos(), message, in).
					hint("mend the rule, or remove it"))
			}
		}
	}
	return causes
}
