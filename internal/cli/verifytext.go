package cli

import (
	"fmt"
	"slices"

	"github.com/fatih/color"

	"fleet/internal/diag"
	"fleet/internal/fleet"
	"fleet/internal/verify"
)

func printVerified(a *app, result *fleet.VerifyResult, verbose bool) {
	for _, role := range result.Roles {
		summary := ""
		if role.Status == verify.Pass {
			summary = ": " + diag.Count(len(role.Checks), "check")
		}
		a.printf("%s %s%s\n", statusWord(a, role.Status), a.paint(role.Name, color.Bold), summary)
		printChecks(a, role.Checks, verbose)
		for _, extra := range role.Extra {
			a.printf("    extra %s %s, from %s\n", extra.Kind, extra.Value, extra.From)
		}
		for _, caveat := range role.Caveats {
			a.printf("    note  %s\n", caveat)
		}
	}
	summary := fmt.Sprintf("%d passed, %d failed", len(result.Names(verify.Pass)), len(result.Names(verify.Fail)))
	if n := len(result.Names(verify.Unknown)); n > 0 {
		summary += fmt.Sprintf(", %d not judged", n)
	}
	a.printf("%s on Claude Code %s.\n", summary, result.Version)
}

// printChecks gives a hint once, after the last of a run of checks that share it.
func printChecks(a *app, checks []verify.Check, verbose bool) {
	shown := slices.DeleteFunc(slices.Clone(checks), func(c verify.Check) bool {
		return c.Status == verify.Pass && !verbose
	})
	for i, check := range shown {
		a.printf("    %s %s: %s\n", statusWord(a, check.Status), check.Name, check.Message)
		if check.Hint != "" && (i+1 == len(shown) || shown[i+1].Hint != check.Hint) {
			a.printf("          hint: %s\n", check.Hint)
		}
	}
}

// statusWord returns the word for a status, padded so that all have the same width.
func statusWord(a *app, status verify.Status) styled {
	switch status {
	case verify.Pass:
		return a.paint("pass ", color.FgGreen)
	case verify.Fail:
		return a.paint("FAIL ", color.FgRed, color.Bold)
	default:
		return a.paint("ERROR", color.FgYellow, color.Bold)
	}
}
