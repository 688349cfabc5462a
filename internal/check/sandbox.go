package check

import (
	"encoding/json"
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
		rc.report(cause(SandboxMissing, pos, "this host lacks %s, so the sandbox cannot start", diag.Names(missing)).
			hint(confine.InstallHint))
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

// isEverything reports whether a path or a pattern names the whole file system or the whole home.
func isEverything(path string) bool {
	return slices.Contains([]string{"", "~"}, strings.TrimRight(path, "/*"))
}
