package check

import (
	"fleet/internal/diag"
	"fleet/internal/rule"
)

// checkAllows finds the manifest's allows that do nothing, or too much.
func checkAllows(rc *roleChecker) {
	for i, r := range rc.role.Allow {
		checkAllow(rc, r, rc.role.Origins.Allow[i].Pos)
	}
}

// checkDenies finds the manifest's denies that miss what they seem to match.
func checkDenies(rc *roleChecker) {
	for i, r := range rc.role.Deny {
		if pos := rc.role.Origins.Deny[i].Pos; !reportFlaw(rc, listed{r, deny}, pos) {
			checkWorktreeGap(rc, r, pos)
		}
	}
}

func checkAllow(rc *roleChecker, r rule.Rule, pos diag.Pos) {
	switch {
	case reportFlaw(rc, listed{r, allow}, pos), r.CarvesOut():
	case rc.denies(r):
		rc.report(cause(AllowDenied, pos, "allow %s grants nothing, because %s is denied and a deny always wins", r, coveringDeny(rc, r)).
			hint("remove the allow, or narrow the deny; except drops an inherited one"))
	default:
		checkRunsAnything(rc, r, pos)
		checkEditsFleet(rc, r, pos)
	}
}

func coveringDeny(rc *roleChecker, r rule.Rule) rule.Rule {
	for _, d := range rc.role.Deny {
		if d.CoversText(r) {
			return d
		}
	}
	return rule.Parse("")
}
