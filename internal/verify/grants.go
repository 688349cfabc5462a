package verify

import (
	"slices"

	"fleet/internal/claude"
	"fleet/internal/policy"
	"fleet/internal/rule"
	"fleet/internal/rule/lint"
	"fleet/internal/system/realpath"
)

// checkGrants fails for each allow and directory in force that lets the role do more than its manifest
// does, unless the role accepts the finding that fleet check has for it.
func checkGrants(l *loaded) []Check {
	const name = "extra"
	wanted := l.role.Rules(l.place())
	var checks []Check
	for _, layer := range l.files() {
		hint := "remove it, or move it to the manifest; fleet check names the finding to accept"
		if layer.Scope == claude.ProjectScope {
			hint = "fleet sync takes it out; to keep it, move it to the manifest first"
		}
		for _, allow := range l.inForce(layer.Scope, rule.Allow) {
			anchored := loadedRule{allow, rule.Allow, layer.Scope}.anchored(l.user)
			if lint.GainsFrom(wanted, anchored) && !accepts(l.role, layer, policy.OutsideAllow) {
				check := failed(name, "%s allows %s, and the manifest does not", layer.Path, allow.Redacted())
				checks = append(checks, check.hint("%s", hint))
			}
		}
		for _, dir := range l.directories(layer) {
			opens := !wanted.InWorkingDirectory(realpath.Of(l.absolute(dir)))
			listed := slices.Contains(l.role.Directories, dir)
			if opens && !listed && !accepts(l.role, layer, policy.OutsideDirectory) {
				check := failed(name, "%s opens the folder %s, and the manifest does not", layer.Path, dir)
				checks = append(checks, check.hint("%s", hint))
			}
		}
	}
	return checks
}

// accepts reports whether role accepts the finding for a grant in layer. In its own file that is an edit by hand.
func accepts(role *policy.Role, layer *claude.Layer, code string) bool {
	if layer.Scope == claude.ProjectScope {
		return role.Accepts(policy.OutOfSync)
	}
	return role.Accepts(code)
}
