package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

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
		line := "by " + grantOf(match) + ", as in " + match.Example.String()
		if match.Confined {
			line += "; " + confinementOf(match)
		}
		a.printf("%-*s  %s\n", width, match.Name, line)
	}
	for _, match := range result.Indirect {
		a.printf("%-*s  indirectly, through %s; %s\n", width, match.Name, grantOf(match), confinementOf(match))
	}
	for _, name := range result.Unknown {
		a.printf("%-*s  fleet cannot tell; ask fleet explain\n", width, name)
	}
	a.printf("%d can, %d indirectly, %d unknown.\n", len(result.Roles), len(result.Indirect), len(result.Unknown))
	if slices.ContainsFunc(result.Indirect, func(match fleet.RoleMatch) bool { return match.Action == "" }) {
		a.printf("In a role that gets there indirectly, a deny on a command only steers the agent.\n")
	}
	return nil
}

// confinementOf says what holds the code that a role runs.
func confinementOf(match fleet.RoleMatch) string {
	if match.Action != "" {
		return "that action runs it outside the sandbox"
	}
	if !match.Confined {
		return "not confined, so it may reach any host"
	}
	text := "confined, and reaches " + cmp.Or(strings.Join(match.Hosts, ", "), "no host")
	if match.UnixSockets {
		text += ", but can connect to Unix sockets"
	}
	return text
}

// grantOf names what lets a role make a call.
func grantOf(match fleet.RoleMatch) string {
	if match.Sandbox {
		return "the sandbox's autoAllowBashIfSandboxed"
	}
	return cmp.Or(match.Rule.String(), "no rule")
}
