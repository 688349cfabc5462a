package cli

import (
	"context"

	"github.com/fatih/color"

	"fleet/internal/diag"
	"fleet/internal/fleet"
	"fleet/internal/plan"
	"fleet/internal/suggest"
)

// replay judges each role's recorded calls before and after the plan. It returns nil unless --replay was given.
func replay(
	ctx context.Context, a *app, f *fleet.Fleet, p *plan.Plan, flags diffFlags,
) (map[string]*suggest.Replay, error) {
	if !flags.replay {
		if a.flags.Changed("since") || a.flags.Changed("transcripts") {
			return nil, diag.Errorf("--since and --transcripts go with --replay").
				Hintf("write fleet diff --replay --since 7d")
		}
		return nil, nil
	}
	options, err := flags.options(a)
	if err != nil {
		return nil, err
	}
	replays, warnings, err := fleet.Replay(ctx, f, p, options)
	a.warn(warnings...)
	return replays, err
}

func printReplays(a *app, p *plan.Plan, replays map[string]*suggest.Replay) {
	const maxCalls = 20
	for _, role := range p.Roles {
		r := replays[role.Role]
		if r == nil {
			continue
		}
		name := a.paint(role.Role, color.Bold)
		a.printf("%s: %s replayed", name, diag.Count(r.Calls, "recorded call"))
		if r.Unknown > 0 {
			a.printf(", of which fleet cannot judge %d", r.Unknown)
		}
		a.printf("\n")
		shown, omitted := firstOf(r.Changed, maxCalls)
		for _, c := range shown {
			verdict := a.paint("newly allowed", color.FgRed)
			if c.After == suggest.Deny {
				verdict = a.paint("newly refused", color.FgGreen)
			}
			a.printf("    %s  %3d  %s\n", verdict, c.Count, c.Call)
		}
		if omitted > 0 {
			a.printf("    and %d more (--json lists them)\n", omitted)
		}
		if r.Skipped > 0 {
			a.printf("    and %d that there was no room to list; give a shorter --since\n", r.Skipped)
		}
	}
}
