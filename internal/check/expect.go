package check

import (
	"fleet/internal/confine"
	"fleet/internal/policy"
	"fleet/internal/rule"
)

// checkExpectations tries each expect case on the model. It counts those that only a build can decide.
func checkExpectations(rc *roleChecker) {
	rules := rc.rules
	if rc.role.Confine != nil && len(rc.role.Expect) > 0 {
		rules = confine.WithEditDenies(rc.role, rc.siteOf).Rules(rc.rules.Place())
	}
	for _, expected := range rc.role.Expect {
		checkExpectation(rc, rules, expected)
	}
}

func checkExpectation(rc *roleChecker, rules *rule.Set, expected policy.Expectation) {
	verdict := rules.Judge(expected.Call)
	if verdict.Allowed != rule.Yes {
		switch inSandbox := sandboxRuns(rc, expected.Call); {
		case inSandbox == rule.Yes && !expected.Allow:
			const message = "%s should be refused, but the sandbox can run it with no allow rule"
			rc.report(cause(ExpectFails, expected.Pos, message, expected.Call).in(rule.Deny).
				hint("deny it, or set sandbox.autoAllowBashIfSandboxed to false"))
			return
		case inSandbox != rule.No:
			// Whether the sandbox really runs the call depends on the build.
			rc.undecided++
			return
		}
	}
	switch {
	case verdict.Allowed == rule.Unknown:
		rc.undecided++
	case verdict.Allowed == rule.Yes && !expected.Allow:
		const message = "%s should be refused, but it runs: %s"
		rc.report(cause(ExpectFails, expected.Pos, message, expected.Call, verdict.Because()).in(rule.Deny).
			hint("deny it, or narrow the allow"))
	case verdict.Allowed == rule.No && expected.Allow:
		const message = "%s should run, but it is refused: %s"
		rc.report(cause(ExpectFails, expected.Pos, message, expected.Call, verdict.Because()).
			hint("allow it, or change the case"))
	}
}

// sandboxRuns says whether a sandbox that needs no allow rules would run a call. The answer is No if neither
// the manifest nor a settings file gives the role such a sandbox.
func sandboxRuns(rc *roleChecker, call rule.Call) rule.Answer {
	if !confine.AllowsCommands(rc.role.Policy) && !rc.layers.SandboxAllows() {
		return rule.No
	}
	// To the model, such a sandbox is an allow for every command.
	widened := rc.role.Policy
	widened.Allow = append([]rule.Rule{rule.ForTool("Bash")}, widened.Allow...)
	return widened.Rules(rc.rules.Place()).Judge(call).Allowed
}
