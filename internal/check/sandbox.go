package check

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"fleet/internal/confine"
	"fleet/internal/diag"
	"fleet/internal/policy"
	"fleet/internal/rule"
)

// checkSandbox finds what keeps the sandbox of a role from holding, whether confine or settings gives it one.
func checkSandbox(rc *roleChecker) {
	if _, l := rc.layers.Effective("sandbox", "enabled"); rc.layers.SandboxAllows() && !rc.denies(rule.ForTool("Bash")) {
		rc.report(cause(SandboxAllows, placeOf(rc.role, l, "sandbox", "enabled"), "turns the sandbox on, in which a command can run with no allow rule").
			hint("set sandbox.autoAllowBashIfSandboxed to false under settings in the manifest, and in any local file"))
	}
	if !rc.role.Sandboxed() {
		return
	}
	for _, s := range rc.layers.SandboxOpenings() {
		rc.report(cause(OutsideSandbox, s.Pos, "%s loosens the manifest's sandbox, so commands can do more or run outside the sandbox", s.Key).hint("remove %s from this file", s.Key))
	}
}

// checkOwnSandbox finds a sandbox that cannot start, and settings of the manifest that leave it open.
func checkOwnSandbox(rc *roleChecker) {
	if !rc.role.Sandboxed() {
		return
	}
	pos, tight := rc.role.Pos, map[string]bool{}
	for i, s := range rc.role.Settings {
		key, known := policy.LookupSandboxKey(s.Key())
		tight[s.Key()] = known && !key.List && !key.Loosens(s.Value)
		if s.Key() == policy.SandboxEnabled {
			pos = rc.role.Origins.Settings[i].Pos
		}
		if what := openingIn(s, key); what != "" {
			rc.report(cause(SandboxLoose, rc.role.Origins.Settings[i].Pos, "%s %s", s.Key(), what).hint("remove it, or accept %s", SandboxLoose))
		}
	}
	if missing := rc.missingPrograms(); len(missing) > 0 {
		rc.report(cause(SandboxMissing, pos, "this host lacks %s, so the sandbox cannot start", diag.Names(missing)).hint(confine.InstallHint))
	}
	for key, effect := range map[string]string{policy.SandboxUnsandboxed: "an agent can ask to run a command outside it", policy.SandboxMustStart: "commands run unconfined wherever it cannot start"} {
		if rc.role.Confine == nil && !tight[key] {
			rc.report(cause(SandboxLoose, pos, "the sandbox does not tighten %s, so %s", key, effect).hint("write confine: true in place of these settings"))
		}
	}
}

// openingIn says how a setting leaves the sandbox, or returns "".
func openingIn(s policy.Setting, key policy.SandboxKey) string {
	var items []string
	_ = json.Unmarshal(s.Value, &items) // A switch has none.
	switch {
	case key.Name == "sandbox.excludedCommands" && len(items) > 0:
		return "lets those commands run outside the sandbox"
	case key.Name == "sandbox.filesystem.allowWrite" && slices.ContainsFunc(items, isEverything):
		return "lets commands write the whole file system or the whole home"
	case key.Opens && !key.List && key.Loosens(s.Value) && key.Name != policy.SandboxAutoAllow && key.Name != policy.SandboxUnsandboxed:
		return "weakens the sandbox"
	}
	return ""
}

func isEverything(path string) bool {
	return slices.Contains([]string{"", "~"}, strings.TrimRight(path, "/*"))
}

// checkConfinement finds the rules and paths of a confined role that its sandbox does not match.
func checkConfinement(rc *roleChecker) {
	if rc.role.Confine == nil {
		checkUnconfined(rc)
		return
	}
	if (confine.Launch{Dir: rc.dir, Home: rc.user.Home}).OpensHome() {
		rc.report(cause(SandboxLoose, rc.role.Pos, "the role's folder holds its user's home, so commands can read and write the whole home").hint(confine.OpensHomeHint))
	}
	for i, item := range rc.role.Confine.Items {
		if item.Key.Opens() && item.Key != policy.ConfineDomains && isEverything(item.Value) {
			rc.report(cause(SandboxLoose, rc.role.Origins.ConfineItems[i].Pos, "confine.%s opens the whole file system or the whole home", item).hint("name the folders that the role needs"))
		}
	}
	for i, r := range rc.role.Deny {
		if _, whole := r.LiteralPath(rule.Place{}); r.IsPath() && !r.CarvesOut() && (r.IsWholeTool() || r.Tool() == "Edit" && !whole) {
			rc.report(cause(SandboxDeny, rc.role.Origins.Deny[i].Pos, "the sandbox cannot enforce deny %s, so a program that a command starts is not bound by it", r).
				hint("deny a file or a folder by its path, as in Edit(/gen/**)"))
		}
	}
	for i, r := range rc.role.Allow {
		checkConfinedAllow(rc, r, rc.role.Origins.Allow[i].Pos)
	}
}

func checkConfinedAllow(rc *roleChecker, r rule.Rule, pos diag.Pos) {
	at := rc.rules.Place()
	path, _ := r.LiteralPath(at)
	listed := func(keys ...policy.ConfineKey) bool {
		return rc.rules.InWorkingDirectory(path) || slices.ContainsFunc(rc.role.Confine.Items, func(item policy.ConfineItem) bool {
			return slices.Contains(keys, item.Key) && confine.Holds(confine.Launch{Dir: rc.dir, Home: at.Home}.Path(item.Value), path)
		})
	}
	reaches := func(hidden string) bool {
		return hidden != "" && (confine.Holds(hidden, path) || confine.Holds(path, hidden)) && !rc.denies(rule.ForFolder("Read", hidden, at))
	}
	host, isDomain := r.Domain()
	switch {
	case r.CarvesOut():
	case isDomain && !slices.Contains(rc.role.Confine.List(policy.ConfineDomains), host):
		rc.report(cause(SandboxLoose, pos, "allow %s opens that host to commands too", r).hint("list it under confine.domains, or remove the allow"))
	case r.Tool() == "Edit" && !r.IsWholeTool() && !listed(policy.ConfineWrite):
		rc.report(cause(SandboxLoose, pos, "allow %s lets commands write there too", r).hint("list the folder under confine.write, or remove the allow"))
	case r.Tool() == "Read" && !listed(policy.ConfineRead, policy.ConfineWrite) && slices.ContainsFunc([]string{at.Home, rc.options.StateDir, filepath.Dir(rc.dir)}, reaches):
		rc.report(cause(HiddenRead, pos, "allow %s lets the Read tool reach what confine hides from commands", r).hint("narrow the allow, or list the folder under confine.read"))
	}
}

// checkUnconfined finds a role that can write a program and then have it run.
func checkUnconfined(rc *roleChecker) {
	usable := func(keep func(rule.Rule) bool) int {
		return slices.IndexFunc(rc.role.Allow, func(r rule.Rule) bool { return keep(r) && !r.CarvesOut() && !rc.denies(r) })
	}
	if edit := usable(rule.Rule.Writes); edit >= 0 && !rc.role.Sandboxed() {
		if run := usable(rule.Rule.RunsProjectCode); run >= 0 {
			rc.report(cause(Unconfined, rc.role.Origins.Allow[run].Pos, "allow %s runs code that the role can write under %s, and no deny binds that code", rc.role.Allow[run], rc.role.Allow[edit]).
				hint("give the role confine: true"))
		}
	}
}
