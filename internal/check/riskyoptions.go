package check

import (
	"slices"
	"strings"

	"fleet/internal/confine"
	"fleet/internal/rule"
	"fleet/internal/rule/lint"
)

// checkRiskyOptions finds wildcards that take in an option which runs another program or publishes.
func checkRiskyOptions(rc *roleChecker) {
	for _, entry := range rc.role.Entries.Allow {
		allow := entry.Value
		if confine.Holds(rc.role.Policy, allow) {
			continue
		}
		options := slices.DeleteFunc(lint.RiskyOptions(rc.rules, allow), func(option lint.RiskyOption) bool {
			return option.InBuild && !reliesOnCommandDenies(rc)
		})
		// An allow that runs anything has been reported for that.
		if len(options) == 0 || runsAnything(rc, allow) != "" {
			continue
		}
		effect := "run another program"
		if options[0].Publishes {
			effect = "publish or deploy"
		}
		pos := entry.Origin.Pos
		found := cause(RunsAnything, pos, "allow %s can %s, as in %s", allow, effect, options[0].Example)
		rc.report(found.hint("%s", closingAdvice(options)))
	}
}

// reliesOnCommandDenies reports whether the role denies commands, with no sandbox behind those denies. A build or
// a test runs code in any case, so its options add a risk only where they get round such a deny.
func reliesOnCommandDenies(rc *roleChecker) bool {
	return !rc.role.Sandboxed() && slices.ContainsFunc(rc.role.Deny, rule.Rule.IsCommand)
}

func closingAdvice(options []lint.RiskyOption) string {
	const exact = "allow the exact commands that the role needs"
	var denies []string
	for _, option := range options {
		if option.Deny.IsZero() {
			return exact + ", or a script that runs them"
		}
		if deny := option.Deny.String(); !slices.Contains(denies, deny) {
			denies = append(denies, deny)
		}
	}
	return exact + "; or deny " + strings.Join(denies, ", ")
}
