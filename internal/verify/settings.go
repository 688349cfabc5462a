package verify

import (
	"cmp"
	"slices"
	"strings"

	"fleet/internal/claude"
	"fleet/internal/diag"
	"fleet/internal/hook/hookcmd"
	"fleet/internal/policy"
	"fleet/internal/rule"
	"fleet/internal/settings"
	"fleet/internal/system/realpath"
	"fleet/internal/verify/probe"
)

// checkLoaded checks that the build loaded the role's file, with its rules and handlers.
func checkLoaded(l *loaded) []Check {
	const name = "settings"
	path := l.role.SettingsPath()
	if l.hasOwnFile() {
		return slices.Concat([]Check{passed(name, "loaded")}, checkRules(l), []Check{checkHandlers(l.target)})
	}
	if isMissing(path) {
		return []Check{failed(name, "%s does not exist, so the role is not locked down", path).hint("run fleet sync")}
	}
	why := "it is empty"
	for _, e := range l.errors {
		if isOwnFile(l.role, e.File) {
			why = complaint(e)
		}
	}
	check := failed(name, "the build dropped %s, so the role is not locked down (%s)", path, why)
	return []Check{check.hint("correct that, in the manifest if it is under settings there, and run fleet sync")}
}

func isOwnFile(role *policy.Role, path string) bool {
	return realpath.Of(path) == realpath.Of(role.SettingsPath())
}

func complaint(e probe.FileError) string { return strings.TrimPrefix(e.Key+": "+e.Message, ": ") }

func checkRules(l *loaded) (checks []Check) {
	const name = "rules"
	var unsynced, dropped []string
	file := l.ownFile()
	total := 0
	for _, list := range ruleLists {
		written := file.Rules(list)
		total += len(written)
		unsynced = append(unsynced, rule.Texts(without(l.role.List(list), written))...)
		if list != rule.Allow || !l.lacksTrust() {
			dropped = append(dropped, rule.Texts(without(written, l.inForce(claude.ProjectScope, list)))...)
		}
	}
	for _, dir := range l.role.Directories {
		if !slices.Contains(file.Texts(policy.DirectoriesPath...), dir) {
			unsynced = append(unsynced, "the directory "+dir)
		}
	}
	if len(unsynced) > 0 {
		checks = append(checks, failed(name, "the settings file lacks %s", diag.Names(unsynced)).hint("run fleet sync"))
	}
	if l.lacksTrust() {
		check := failed(name, "the folder is not trusted, so the build ignores its allow rules and directories")
		checks = append(checks, check.hint("%s", l.trustHint()))
	}
	if len(dropped) > 0 {
		hint := "the build takes such a rule for malformed; fleet check says how to write it"
		if len(l.layers.RulesOff()) > 0 {
			hint = "managed settings set allowManagedPermissionRulesOnly; move the rules there, or unset it"
		}
		checks = append(checks, failed(name, "the build ignores %s", diag.Names(dropped)).hint("%s", hint))
	}
	if checks == nil {
		return []Check{passed(name, "%s loaded", diag.Count(total, "rule"))}
	}
	return checks
}

// without returns the rules that others lacks. A build lists a rule as it would write it.
func without(rules, others []rule.Rule) []rule.Rule {
	present := map[rule.Rule]bool{}
	for _, r := range others {
		present[r.Canonical()] = true
	}
	return slices.DeleteFunc(slices.Clone(rules), func(r rule.Rule) bool { return present[r.Canonical()] })
}

// checkHandlers looks at the role's file, because the calls that try the lock use
// one tool and no MCP server: they would pass a handler that serves only that tool.
func checkHandlers(t *target) Check {
	const name = "handlers"
	isIntact := func(h claude.Handler) bool { return h.Intact(t.Hook) }
	var lacking []string
	for _, event := range (hookcmd.Hook{Guard: t.role.GuardsMode()}).Events() {
		if !slices.ContainsFunc(t.ownFile().Handlers(string(event)), isIntact) {
			lacking = append(lacking, string(event))
		}
	}
	if lacking != nil {
		const problem = "the settings file does not register %s for %s as fleet writes it"
		return failed(name, problem, t.Hook, diag.Names(lacking)).hint("run fleet sync")
	}
	return passed(name, "registered for every tool")
}

// extraRules lists the rules and directories that are in force and that the manifest does not hold.
func extraRules(l *loaded) (extra []ExtraRule) {
	for _, layer := range l.files() {
		own := layer.Scope == claude.ProjectScope
		for _, list := range ruleLists {
			rules := l.inForce(layer.Scope, list)
			if own {
				rules = without(rules, l.role.List(list))
			}
			if own && list == rule.Deny && l.role.Confine != nil {
				_, ofSandbox := settings.File{Settings: layer.Settings}.SplitDenies()
				rules = without(rules, ofSandbox)
			}
			for _, r := range rules {
				extra = append(extra, ExtraRule{list.String(), r.String(), layer.Path})
			}
		}
		for _, dir := range l.directories(layer) {
			if !own || !slices.Contains(l.role.Directories, dir) {
				extra = append(extra, ExtraRule{"directory", dir, layer.Path})
			}
		}
	}
	slices.SortStableFunc(extra, func(a, b ExtraRule) int { return cmp.Compare(a.From, b.From) })
	return extra
}
