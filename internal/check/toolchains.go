package check

import (
	"os"

	"fleet/internal/confine"
)

// checkToolchains finds the programs on PATH that a confined role's sandbox hides. It knows only the PATH of whoever
// runs fleet, so it leaves the roles of other users to fleet run.
func checkToolchains(rc *roleChecker) {
	if rc.role.Confine == nil || rc.userErr != nil || !rc.user.IsSelf() {
		return
	}
	site := rc.siteOf(rc.role)
	block := confine.Build(rc.role.Policy, site, workspaceOf(rc))
	tools := block.OpenToolchains(rc.role.Policy, site, workspaceOf(rc), confine.ParseEnvironment(os.Environ()))
	for _, hidden := range tools.Hidden {
		rc.report(cause(ToolchainHidden, rc.role.Pos, "%s", hidden.Message()).hint("%s", hidden.Hint()))
	}
}
