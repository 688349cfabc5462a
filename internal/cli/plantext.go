package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/fatih/color"

	"fleet/internal/diag"
	"fleet/internal/fleet"
	"fleet/internal/manifest"
	"fleet/internal/plan"
	"fleet/internal/policy/change"
)

var signs = map[change.Op]string{change.Add: "+", change.Remove: "-", change.Modify: "~", change.Reorder: "~"}

// printChanges prints the body of a plan.
func printChanges(a *app, p *plan.Plan, src manifest.Source) {
	printChangesIn(a, p, src, a.planDetail())
}

// planDetail returns how much of a plan under review the command was asked to show.
func (a *app) planDetail() detail {
	if a.verbose() {
		return everyPart
	}
	return foldedLock
}

// printWrittenChanges is [printChanges] for a plan that was carried out, and so needs no more review.
func printWrittenChanges(a *app, p *plan.Plan, src manifest.Source) {
	if a.verbose() || !hasLongNewRoles(p) {
		printChanges(a, p, src)
		return
	}
	printChangesIn(a, p, src, abridged)
	a.printf("%s\n", abridgedNote)
}

func printChangesIn(a *app, p *plan.Plan, src manifest.Source, level detail) {
	groups := groupLinesIn(p, level)
	kindWidth, valueWidth := columnWidths(groups)
	for _, g := range groups {
		a.printf("%s\n", a.paint(heading(g, len(p.Roles)), color.Bold))
		examples := examplesOf(g.Holders[0])
		for _, l := range g.Items {
			head, rest := splitChange(l.Change)
			if verdict := verdictText(a, l); verdict == "" {
				a.printf("    %s %-*s  %s\n", signs[l.Op], kindWidth, l.Kind, head)
			} else {
				a.printf("    %s %-*s  %-*s  %s\n", signs[l.Op], kindWidth, l.Kind, valueWidth, head, verdict)
			}
			printBelowChange(a, kindWidth, rest)
			example := examples[l.Value]
			if l.Effect == change.Widens && !example.IsZero() && example.String() != l.Value {
				a.printf("      %-*s  lets through %s\n", kindWidth, "", example)
			}
			if l.Why != "" {
				a.printf("      %-*s  why: %s\n", kindWidth, "", l.Why)
			}
		}
	}
	for _, removed := range p.Removed {
		a.printf("%s\n", removedNotice(a, removed, src))
	}
}

func removedNotice(a *app, removed plan.RemovedRole, src manifest.Source) styled {
	from := "the manifest"
	fate := a.paint("stays locked")
	if removed.Elsewhere {
		from = "this host"
	}
	switch {
	case removed.Gone:
		fate = a.paint("is gone")
	case removed.Unlocked():
		fate = a.paint("is NOT locked", color.FgRed, color.Bold)
	case removed.AboveCeiling:
		fate = a.paint("is ABOVE the ceiling", color.FgRed, color.Bold)
	}
	return styled(sprintf("? %s left %s, and %s %s; fleet forget %[1]s ends this notice",
		removed.Role, from, fleet.ShortPath(src, removed.Dir), fate))
}

func heading(g *group, total int) string {
	sign := "+ "
	names := make([]string, len(g.Holders))
	for i, r := range g.Holders {
		names[i] = r.Role
		if r.Action != plan.Create {
			sign = "~ "
		}
	}
	const maxNames = 30
	switch {
	case len(names) <= maxNames:
		return sign + strings.Join(names, ", ")
	case len(names) == total:
		return fmt.Sprintf("%sall %d roles", sign, total)
	}
	return sign + diag.Names(names) + " (--json lists them)"
}

func verdictText(a *app, l line) styled {
	var parts []string
	if details := l.Details(); details != "" {
		parts = append(parts, string(a.paint(details)))
	}
	switch l.Effect {
	case change.Widens:
		parts = append(parts, string(a.paint("WIDENS", color.FgRed, color.Bold)))
	case change.Narrows:
		parts = append(parts, string(a.paint("narrows", color.FgGreen)))
	case change.Neutral:
	}
	if l.heldBack {
		parts = append(parts, string(a.paint("held back", color.FgYellow)))
	}
	if l.Drift {
		undone := map[change.Op]string{change.Add: "removed", change.Remove: "added"}
		note := cmp.Or(undone[l.Op], "changed") + " by hand since the last sync"
		parts = append(parts, string(a.paint(note, color.FgYellow)))
	}
	return styled(strings.Join(parts, "; "))
}

// outcomeWords are what a command's summary calls its roles, as in "3 synced, 2 already in sync".
type outcomeWords struct {
	changed, unchanged string
}

// planSummary counts a plan's roles in one sentence.
func planSummary(p *plan.Plan, words outcomeWords) string {
	count := func(keep func(*plan.Role) bool) int { return len(p.Names(keep)) }
	text := fmt.Sprintf("%d %s", count((*plan.Role).Writes), words.changed)
	switch n := count(func(r *plan.Role) bool { return r.Writes() && change.AnyWidens(r.Changes) }); {
	case n == 1:
		text += " (1 widens)"
	case n > 1:
		text += fmt.Sprintf(" (%d widen)", n)
	}
	unchanged := count(func(r *plan.Role) bool { return r.Action == plan.None && r.HeldBack == nil })
	text += fmt.Sprintf(", %d %s", unchanged, words.unchanged)
	if n := count((*plan.Role).HoldsBack); n > 0 {
		text += fmt.Sprintf(", %d with gains held back", n)
	}
	if n := count((*plan.Role).Failed); n > 0 {
		text += fmt.Sprintf(", %d failed", n)
	}
	return text + "."
}

func columnWidths(groups []*group) (kind, value int) {
	for _, g := range groups {
		for _, l := range g.Items {
			kind = max(kind, len(l.Kind))
			if head, _ := splitChange(l.Change); len(head) <= maxValueWidth {
				value = max(value, len(head))
			}
		}
	}
	return kind, value
}
