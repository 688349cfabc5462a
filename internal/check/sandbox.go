package check

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"fleet/internal/claude"
	"fleet/internal/confine"
	"fleet/internal/diag"
	"fleet/internal/policy"
	"fleet/internal/rule"
)

// checkSandbox finds what keeps the sandbox of a role from holding, whether confine or settings gives it one.
func checkSandbox(rc *roleChecker) {
	if rc.layers.SandboxAllows() && !rc.denies(rule.ForTool("Bash")) {
		_, layer := rc.layers.Effective("sandbox", "enabled")
		pos := placeOf(rc.role, layer, "sandbox", "enabled")
		rc.report(cause(SandboxAllows, pos, "turns the sandbox on, in which a command can run with no allow rule").
			hint("set sandbox.autoAllowBashIfSandboxed to false under settings in the manifest, and in any local file"))
	}
	if !rc.role.Sandboxed() {
		return
	}
	for _, opening := range rc.layers.SandboxOpenings(rc.role.Policy) {
		effect := "loosens the manifest's sandbox, so commands can do more or run outside the sandbox"
		if opening.SandboxKey.Direction == confine.Unknown {
			effect = unknownSandboxKey
		}
		found := cause(OutsideSandbox, opening.Pos, "%s %s", opening.Key, effect)
		switch {
		case opening.Layer.Scope != claude.ProjectScope:
			rc.report(found.hint("remove %s from this file", opening.Key))
		case opening.SandboxKey.Forbidden && rc.role.Confine != nil:
			rc.report(found.hint("run fleet sync, which takes it out"))
		default:
			rc.report(found.hint("remove %s from this file, or move it under settings in the manifest", opening.Key))
		}
	}
}

const unknownSandboxKey = "is not a key that fleet knows, so it counts as opening the sandbox"

// neededSwitches are the switches that leave the sandbox open unless they are set.
var neededSwitches = []struct{ key, effect string }{
	{confine.KeyUnsandboxed, "an agent can ask to run a command outside it"},
	{confine.KeyMustStart, "commands run unconfined wherever it cannot start"},
}

// checkOwnSandbox finds a sandbox that cannot start, and settings of the manifest that leave it open.
func checkOwnSandbox(rc *roleChecker) {
	if !rc.role.Sandboxed() {
		return
	}
	pos := rc.role.Pos
	tight := map[string]bool{}
	for _, entry := range rc.role.Entries.Settings {
		setting := entry.Value
		if setting.Path[0] != "sandbox" {
			continue
		}
		key := confine.KeyAt(setting.Path)
		origin := entry.Origin.Pos
		if key.Name == confine.KeyEnabled {
			pos = origin
		}
		if !key.Opens(setting.Value) {
			tight[key.Name] = true
		} else if what := describeOpening(setting, key); what != "" {
			rc.report(cause(SandboxLoose, origin, "%s %s", setting.Key(), what).
				hint("remove it, or accept %s", SandboxLoose))
		}
	}
	if missing := rc.missingPrograms(); len(missing) > 0 {
		rc.report(cause(SandboxMissing, pos, "this host lacks %s, so the sandbox cannot start", diag.Names(missing)).hint(confine.InstallHint))
	}
	for _, needed := range neededSwitches {
		if rc.role.Confine == nil && !tight[needed.key] {
			rc.report(cause(SandboxLoose, pos, "the sandbox does not tighten %s, so %s", needed.key, needed.effect).
				hint("write confine: true in place of these settings"))
		}
	}
}

// describeOpening says how a setting opens the sandbox. It returns "" for the ordinary way to name
// a path or a host, and for a switch that has a finding of its own.
func describeOpening(setting policy.Setting, key confine.Key) string {
	var items []string
	_ = json.Unmarshal(setting.Value, &items) // Only a list of strings has any.
	switch {
	case key.Direction == confine.Unknown:
		return unknownSandboxKey
	case key.Name == confine.KeyExcludedCommands:
		return "lets those commands run outside the sandbox"
	case key.List == policy.ConfineWrite && slices.ContainsFunc(items, isEverything):
		return "lets commands write the whole file system or the whole home"
	case key.Written && key.Direction != confine.ClosingList:
		return ""
	case key.Direction == confine.OpeningList && key.List != "":
		return "opens the sandbox to what belongs under confine." + string(key.List)
	}
	return "weakens the sandbox"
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
	if (confine.Workspace{Dir: rc.dir, Home: rc.user.Home}).OpensHome() {
		rc.report(cause(SandboxLoose, rc.role.Pos, "the role's folder holds its user's home, so commands can read and write the whole home").hint(confine.OpensHomeHint))
	}
	for _, entry := range rc.role.Entries.ConfineItems {
		item := entry.Value
		opensPath := item.Key == policy.ConfineRead || item.Key == policy.ConfineWrite
		if opensPath && isEverything(item.Value) {
			rc.report(cause(SandboxLoose, entry.Origin.Pos, "confine.%s opens the whole file system or the whole home", item).hint("name the folders that the role needs"))
		}
	}
	for _, entry := range rc.role.Entries.Deny {
		r := entry.Value
		// The built-in denies are for the file tools. The sandbox closes those folders to commands by itself.
		if entry.Origin.IsBuiltIn() {
			continue
		}
		if _, whole := r.LiteralPath(rule.Place{}); r.IsPath() && !r.CarvesOut() && (r.IsWholeTool() || r.Tool() == "Edit" && !whole) {
			rc.report(cause(SandboxDeny, entry.Origin.Pos, "the sandbox cannot enforce deny %s, so a program that a command starts is not bound by it", r).
				hint("deny a file or a folder by its path, as in Edit(/gen/**)"))
		}
	}
	for _, entry := range rc.role.Entries.Allow {
		r := entry.Value
		checkConfinedAllow(rc, r, entry.Origin.Pos)
	}
}

func checkConfinedAllow(rc *roleChecker, r rule.Rule, pos diag.Pos) {
	at := rc.rules.Place()
	path, _ := r.LiteralPath(at)
	listed := func(keys ...policy.ConfineKey) bool {
		return rc.rules.InWorkingDirectory(path) || slices.ContainsFunc(rc.role.Confine.Items, func(item policy.ConfineItem) bool {
			return slices.Contains(keys, item.Key) && confine.Holds(confine.Workspace{Dir: rc.dir, Home: at.Home}.Path(item.Value), path)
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
			rc.report(cause(Unconfined, rc.role.Entries.Allow[run].Origin.Pos, "allow %s runs code that the role can write under %s, and no deny binds that code", rc.role.Allow[run], rc.role.Allow[edit]).
				hint("give the role confine: true"))
		}
	}
}
