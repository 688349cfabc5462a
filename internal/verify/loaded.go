package verify

import (
	"cmp"
	"slices"
	"strings"

	"fleet/internal/claude"
	"fleet/internal/diag"
	"fleet/internal/probe"
	"fleet/internal/rule"
)

// checkLoaded checks that the build loaded the role's file, with its rules and handlers.
func (v *visit) checkLoaded() []Check {
	const name = "settings"
	path := v.role.SettingsPath()
	if _, loaded := v.layers[probe.ProjectSettings]; loaded {
		return slices.Concat([]Check{passed(name, "loaded")}, v.checkRules(), []Check{v.checkHandlers()})
	}
	if isMissing(path) {
		return []Check{failed(name, "%s does not exist, so the role is not locked down", path).hint("run fleet sync")}
	}
	why := "it is empty"
	for _, e := range v.loaded.Errors {
		if v.isOwnFile(e.File) {
			why = complaint(e)
		}
	}
	return []Check{failed(name, "the build dropped %s, so the role is not locked down (%s)", path, why).
		hint("correct that, in the manifest if it is under settings there, and run fleet sync")}
}

func (v *visit) isOwnFile(path string) bool {
	return claude.RealPath(path) == claude.RealPath(v.role.SettingsPath())
}

func complaint(e probe.FileError) string { return strings.TrimPrefix(e.Key+": "+e.Message, ": ") }

func (v *visit) checkRules() (checks []Check) {
	const name = "rules"
	var unsynced, dropped []string
	total := 0
	for _, list := range ruleLists {
		total += len(v.file.rules(list))
		unsynced = append(unsynced, without(v.wanted(list), func(r rule.Rule) bool { return slices.Contains(v.file.rules(list), r) })...)
		if list != allowList || !v.lacksTrust() {
			dropped = append(dropped, without(v.file.rules(list), func(r rule.Rule) bool { return v.wasLoaded(list, r) })...)
		}
	}
	for _, dir := range v.role.Directories {
		if !slices.Contains(field[[]string](v.file.permissions(), directoryList), dir) {
			unsynced = append(unsynced, "the directory "+dir)
		}
	}
	if len(unsynced) > 0 {
		checks = append(checks, failed(name, "the settings file lacks %s", diag.Names(unsynced)).hint("run fleet sync"))
	}
	if v.lacksTrust() {
		checks = append(checks, failed(name, "the folder is not trusted, so the build ignores its allow rules and directories").hint("%s", v.trustHint()))
	}
	if len(dropped) > 0 {
		hint := "the build takes such a rule for malformed; fleet check says how to write it"
		if v.managedOnly() {
			hint = "managed settings set allowManagedPermissionRulesOnly; move the rules there, or unset it"
		}
		checks = append(checks, failed(name, "the build ignores %s", diag.Names(dropped)).hint("%s", hint))
	}
	if checks == nil {
		return []Check{passed(name, "%s loaded", diag.Count(total, "rule"))}
	}
	return checks
}

func without(rules []rule.Rule, drop func(rule.Rule) bool) (rest []string) {
	for _, r := range rules {
		if !drop(r) {
			rest = append(rest, r.String())
		}
	}
	return rest
}

func (v *visit) wanted(list string) []rule.Rule {
	return map[string][]rule.Rule{allowList: v.role.Allow, denyList: v.role.Deny}[list]
}

// wasLoaded reports whether a rule of the role's file is in force. A build lists
// the rules that it accepted as they were written, and those in force as it would
// write them, under a tool's present name.
func (v *visit) wasLoaded(list string, r rule.Rule) bool {
	return slices.Contains(v.layers[probe.ProjectSettings].rules(list), r) &&
		slices.ContainsFunc(v.inForce(probe.ProjectSettings, list), func(r rule.Rule) bool { return bare(r) == bare(r) })
}

// bare is a rule's specifier without what a build respells.
func bare(r rule.Rule) string {
	if r.Spec() == "*" {
		return ""
	}
	return strings.ReplaceAll(r.Spec(), `\`, "")
}

// lacksTrust reports whether the role's file grants something that the build
// holds back because the folder is not trusted.
func (v *visit) lacksTrust() bool {
	file := v.layers[probe.ProjectSettings]
	grants := len(file.rules(allowList)) + len(file.rules(directoryList))
	return grants > 0 && !v.state.Trusts(v.dir) && len(v.inForce(probe.ProjectSettings, allowList)) == 0
}

func (v *visit) trustHint() string { return "run fleet trust " + v.role.Name }

// extraRules lists what is in force without the manifest's say.
func (v *visit) extraRules() (extra []ExtraRule) {
	for source, doc := range v.layers {
		own := source == probe.ProjectSettings
		for _, list := range ruleLists {
			rules := v.inForce(source, list)
			if own {
				rules = slices.DeleteFunc(doc.rules(list), func(r rule.Rule) bool {
					return slices.Contains(v.wanted(list), r) || !v.wasLoaded(list, r)
				})
			}
			for _, r := range rules {
				extra = append(extra, ExtraRule{list, r.String(), v.fileOf(source)})
			}
		}
		for _, dir := range v.directories(source) {
			if !own || !slices.Contains(v.role.Directories, dir) {
				extra = append(extra, ExtraRule{"directory", dir, v.fileOf(source)})
			}
		}
	}
	slices.SortStableFunc(extra, func(a, b ExtraRule) int { return cmp.Compare(a.From, b.From) })
	return extra
}
