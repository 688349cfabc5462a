package check

import (
	"strings"

	"fleet/internal/confine"
	"fleet/internal/diag"
	"fleet/internal/policy"
	"fleet/internal/rule"
	"fleet/internal/rule/lint"
)

// checkAllows finds the manifest's allows that do nothing, or too much.
func checkAllows(rc *roleChecker) {
	for _, allow := range rc.role.Entries.Allow {
		checkAllow(rc, allow.Value, allow.Origin.Pos)
	}
}

// checkDenies finds the manifest's denies that miss what they seem to match.
func checkDenies(rc *roleChecker) {
	for _, deny := range rc.role.Entries.Deny {
		r := deny.Value
		origin := deny.Origin
		isStandard := origin.IsBuiltIn() && policy.IsStandardDeny(r)
		if isStandard || reportFlaw(rc, r, rule.Deny, origin.Pos) {
			continue
		}
		checkWorktreeGap(rc, r, origin.Pos)
		checkExactDeny(rc, r, origin)
	}
}

func checkAllow(rc *roleChecker, r rule.Rule, pos diag.Pos) {
	if reportFlaw(rc, r, rule.Allow, pos) || r.CarvesOut() {
		return
	}
	if deny, overruled := rc.rules.Overrules(r); overruled {
		const message = "allow %s grants nothing, because %s is denied and a deny always wins"
		rc.report(cause(AllowDenied, pos, message, r, deny).
			hint("remove the allow, or narrow the deny; except drops an inherited one"))
		return
	}
	if how := runsAnything(rc, r); how != "" {
		rc.report(cause(RunsAnything, pos, "allow %s runs %s, so no deny holds", r, how).
			hint("%s", runsAnythingHint(r)))
	} else {
		checkEvasion(rc, r, pos)
	}
	checkProtected(rc, r, pos)
	checkEditsFleet(rc, r, pos)
}

// reportFlaw reports a rule that does not do what it seems to, and whether it is one.
func reportFlaw(rc *roleChecker, r rule.Rule, list rule.List, pos diag.Pos) bool {
	flaw := lint.FindFlaw(r, list, rc.rules.Place())
	if flaw.Kind == "" {
		flaw = lint.ServerFlaw(r, rc.serverNames)
	}
	if flaw.Kind == "" {
		return false
	}
	found := cause(Code(flaw.Kind), pos, "%s %s %s", list, r, flaw.Why)
	switch {
	case flaw.Fix.IsZero():
		found = found.hint("%s", flaw.Advice)
	case rc.covers(list, flaw.Fix):
		// The mistake leaves no hole, so it is only a warning.
		rc.report(found.hint("remove it: another rule already does what was meant"))
		return true
	case list == rule.Allow && (runsAnything(rc, flaw.Fix) != "" || len(fleetFilesReached(rc, flaw.Fix)) > 0):
		found = found.hint("remove it, or name just what the role needs: %s would allow too much", flaw.Fix)
	default:
		found = found.hint("write %s", flaw.Fix)
	}
	rc.report(found.in(list))
	return true
}

func runsAnythingHint(r rule.Rule) string {
	const byName = "allow the scripts or subcommands that the role needs, each by name"
	if r.Tool() == "Bash" {
		return "give the role confine: true, or " + byName
	}
	return byName
}

// runsAnything says how an allow would let the role run anything outside a sandbox, or "" if it would not.
func runsAnything(rc *roleChecker, r rule.Rule) string {
	switch runner := rc.rules.OpenRunner(r); {
	case runner == "", confine.Holds(rc.role.Policy, r):
		return ""
	case r.IsWholeTool():
		return "any command"
	default:
		return "any code through " + runner
	}
}

// checkEvasion finds an allow for another spelling of a denied command.
func checkEvasion(rc *roleChecker, r rule.Rule, pos diag.Pos) {
	words, _ := r.Words()
	call := rule.Call{Tool: "Bash", Input: strings.Join(words, " ")}
	if deny, found := rc.rules.Evades(call.Input); found && rc.rules.Judge(call).Allowed != rule.No {
		rc.report(cause(DenyGap, pos, "allow %s goes round the deny %s, which misses %s", r, deny, call).
			hint("remove the allow; or, if the role is meant to do this, remove the deny"))
	}
}

// checkExactDeny finds a denied command that runs as soon as it has an argument.
func checkExactDeny(rc *roleChecker, r rule.Rule, origin *policy.Origin) {
	call, missed := lint.MissedWithArguments(rc.rules, r)
	if !missed {
		return
	}
	list := "deny"
	if origin.Layer == policy.ForbidLayer {
		list = "forbid"
	}
	how := "and needs no rule"
	if verdict := rc.rules.Judge(call); verdict.Reason == rule.ByAllow {
		how = "under the allow " + verdict.Rule.String()
	}
	words, _ := r.Words()
	gap := cause(DenyGap, origin.Pos, "%s %s matches that command alone, so %s runs %s", list, r, call, how)
	rc.report(gap.hint("write %s", rule.ForPrefix(words...)))
}

// checkProtected finds an allow for files that Claude Code lets no unattended agent write.
func checkProtected(rc *roleChecker, r rule.Rule, pos diag.Pos) {
	path, _ := r.LiteralPath(rule.Place{})
	if name := rule.ProtectedName(path); name != "" && r.Tool() == "Edit" {
		const message = "allow %s grants nothing, because Claude Code asks a person before any write to %s"
		rc.report(cause(AllowProtected, pos, message, r, name).
			hint("keep those files in another folder, and allow that"))
	}
}
