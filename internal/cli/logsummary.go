package cli

import (
	"context"
	"strconv"
	"time"

	"github.com/fatih/color"

	"fleet/internal/diag"
	"fleet/internal/fleet"
	"fleet/internal/hook"
	"fleet/internal/hook/denylog"
	"fleet/internal/manifest"
	"fleet/internal/rule"
)

// summaryJSON is a role's part of a summary. Programs rely on every field.
type summaryJSON struct {
	Role  string     `json:"role"`
	Count int        `json:"count"`
	Last  time.Time  `json:"last"`
	Calls []callJSON `json:"calls"`
	// Folded counts the refusals that Calls does not.
	Folded int `json:"folded"`
}

type callJSON struct {
	*denylog.Tally
	// Rule is the first of Rules. It is "" if none is offered, or if denies must come with it.
	Rule rule.Rule `json:"rule"`
	fleet.Advice
}

// printSummary prints each role's calls, and returns how many refusals there were.
func printSummary(ctx context.Context, a *app, logs *denylog.Logs, flags logFlags) (count int, err error) {
	summaries, err := logs.Summarize(ctx)
	if err != nil || len(summaries) == 0 {
		return 0, err
	}
	adviser, warnings := fleet.NewAdviser(a.config())
	a.warn(warnings...)
	lines := a.jsonLines()
	folded := 0
	for _, s := range summaries {
		if ctx.Err() != nil {
			return count, context.Cause(ctx)
		}
		count += s.Count
		folded += s.Folded
		role, err := summarize(ctx, adviser, s, flags.top)
		if err != nil {
			return count, err
		}
		if !flags.json {
			printRoleSummary(a, role, len(s.Calls)-len(role.Calls), s.Folded)
		} else if err := lines.Encode(role); err != nil {
			return count, err
		}
	}
	if !flags.json {
		a.printf("%s in %s.\n", diag.Count(count, "refusal"), diag.Count(len(summaries), "role"))
	}
	if folded > 0 {
		const message = "there are too many different calls to count each, so %d refusals of the rarest were folded"
		a.warn(diag.Errorf(message, folded).
			Hintf("each role's total is exact; name a role, or give a shorter --since, to count every call"))
	}
	return count, nil
}

// summarize advises on the top calls of s, or on all if top is 0.
func summarize(ctx context.Context, adviser fleet.Adviser, s *denylog.Summary, top int) (summaryJSON, error) {
	out := summaryJSON{Role: s.Role, Count: s.Count, Last: s.Last, Calls: []callJSON{}, Folded: s.Count}
	listed := s.Calls
	if top > 0 {
		listed, _ = firstOf(listed, top)
	}
	advice, err := adviser.Advise(ctx, s.Role, listed)
	if err != nil {
		return summaryJSON{}, err
	}
	for i, tally := range listed {
		call := callJSON{Tally: tally, Advice: advice[i]}
		if len(call.Rules) > 0 && len(call.Denies) == 0 {
			call.Rule = call.Rules[0]
		}
		out.Calls = append(out.Calls, call)
		out.Folded -= tally.Count
	}
	return out, nil
}

func printRoleSummary(a *app, role summaryJSON, unlisted, folded int) {
	name := a.paint(role.Role, color.Bold)
	a.printf("%s: %s, the last at %s\n", name, diag.Count(role.Count, "refusal"), logTime(role.Last))
	width := len(strconv.Itoa(role.Count)) + 4
	for _, c := range role.Calls {
		times := strconv.Itoa(c.Count)
		if c.AtLeast {
			times += "+"
		}
		call := callText(c.Tool, c.Input, c.Truncated)
		a.printf("%*s  %s  %-*s  %s\n", width, times, logTime(c.Last), reasonWidth, c.Reason, call)
		for _, r := range c.Rules {
			a.printf("%*s  to allow:  - %s\n", width, "", a.paint(manifest.Scalar(r.String()), color.FgGreen))
		}
		for _, deny := range c.Denies {
			a.printf("%*s  and deny:  - %s\n", width, "", a.paint(manifest.Scalar(deny.String()), color.FgRed))
		}
		if c.Note != "" && (c.Reason == hook.Unlisted || c.Reason == hook.Sandbox) {
			a.printf("%*s  no rule:   %s\n", width, "", c.Note)
		}
	}
	if unlisted > 0 {
		a.printf("%*d  of %s, which --top 0 lists\n", width, role.Folded-folded, diag.Count(unlisted, "other call"))
	}
	if folded > 0 {
		a.printf("%*d  of rare calls, folded\n", width, folded)
	}
}
