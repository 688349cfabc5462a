package cli

import (
	"cmp"
	"context"
	"slices"

	"fleet/internal/fleet"
	"fleet/internal/rule"
)

func runCan(ctx context.Context, a *app, globs []string, flags showFlags) error {
	f, err := a.open(nil)
	if err != nil {
		return err
	}
	result, err := fleet.Can(ctx, f, globs, rule.Parse(flags.can))
	if err != nil {
		return err
	}
	a.warn(result.Warnings...)
	if flags.json {
		return a.printJSON(result)
	}
	width := 0
	for _, match := range slices.Concat(result.Roles, result.Indirect) {
		width = columnWidth(width, match.Name)
	}
	for _, match := range result.Roles {
		a.printf("%-*s  by %s, as in %s\n", width, match.Name, grantOf(match), match.Example)
	}
	for _, match := range result.Indirect {
		a.printf("%-*s  indirectly, through %s\n", width, match.Name, grantOf(match))
	}
	for _, name := range result.Unknown {
		a.printf("%-*s  fleet cannot tell; ask fleet explain\n", width, name)
	}
	a.printf("%d can, %d indirectly, %d unknown.\n", len(result.Roles), len(result.Indirect), len(result.Unknown))
	return nil
}

// grantOf names what lets a role make a call.
func grantOf(match fleet.RoleMatch) string {
	if match.Sandbox {
		return "the sandbox's autoAllowBashIfSandboxed"
	}
	return cmp.Or(match.Rule.String(), "no rule")
}
