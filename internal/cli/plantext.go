package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fatih/color"

	"fleet/internal/change"
	"fleet/internal/diag"
	"fleet/internal/manifest"
	"fleet/internal/plan"
)

// line is a change as it is shown.
type line struct {
	change.Change
	heldBack bool
}

// group is the lines that exactly these roles share.
type group struct {
	roles []*plan.Role
	lines []line
}

// groupLines shows each change once, under all the roles that have it. Groups of
// more roles come first.
func groupLines(p *plan.Plan) []*group {
	var order []line
	who := map[line][]int{}
	fold := manyMessages(p)
	for i, r := range p.Roles {
		for _, l := range linesOf(r) {
			if l.Kind == change.Message && fold {
				l.Value = "new text, which fleet show ROLE prints"
			}
			if who[l] == nil {
				order = append(order, l)
			}
			who[l] = append(who[l], i)
		}
	}
	var groups []*group
	byRoles := map[string]*group{}
	for _, l := range order {
		key := fmt.Sprint(who[l])
		if byRoles[key] == nil {
			byRoles[key] = &group{}
			groups = append(groups, byRoles[key])
			for _, i := range slices.Compact(who[l]) {
				byRoles[key].roles = append(byRoles[key].roles, p.Roles[i])
			}
		}
		byRoles[key].lines = append(byRoles[key].lines, l)
	}
	slices.SortStableFunc(groups, func(a, b *group) int { return cmp.Compare(len(b.roles), len(a.roles)) })
	return groups
}

func linesOf(r *plan.Role) []line {
	if r.Action == plan.Error {
		return nil
	}
	lines := make([]line, 0, len(r.Changes)+len(r.HeldBack))
	for _, c := range r.Changes {
		lines = append(lines, line{Change: c})
	}
	for _, c := range r.HeldBack {
		lines = append(lines, line{c, true})
	}
	return lines
}

// manyMessages reports whether one edit to a template would bury the other changes.
func manyMessages(p *plan.Plan) bool {
	const most = 3
	messages := map[string]bool{}
	for _, r := range p.Roles {
		for _, c := range r.Changes {
			if c.Kind == change.Message {
				messages[c.Value] = true
			}
		}
	}
	return len(messages) > most
}

var signs = map[change.Op]string{change.Add: "+", change.Remove: "-", change.Modify: "~", change.Reorder: "~"}

// printChanges prints the body of a plan.
func (a *app) printChanges(p *plan.Plan, src manifest.Source) {
	groups := groupLines(p)
	const widest = 48 // A longer value pushes its own verdict out, and nobody else's.
	var kindWidth, valueWidth int
	for _, g := range groups {
		for _, l := range g.lines {
			if kindWidth = max(kindWidth, len(l.Kind)); len(l.Value) <= widest {
				valueWidth = max(valueWidth, len(l.Value))
			}
		}
	}
	for _, g := range groups {
		a.printf("%s\n", a.paint(g.heading(len(p.Roles)), color.Bold))
		for _, l := range g.lines {
			if verdict := a.verdict(l); verdict == "" {
				a.printf("    %s %-*s  %s\n", signs[l.Op], kindWidth, l.Kind, l.Value)
			} else {
				a.printf("    %s %-*s  %-*s  %s\n", signs[l.Op], kindWidth, l.Kind, valueWidth, l.Value, verdict)
			}
		}
	}
	for _, left := range p.Left {
		fate := a.paint("stays locked")
		if !left.Locked {
			fate = a.paint("is NOT locked", color.FgRed, color.Bold)
		}
		a.printf("? %s left the manifest, and %s %s; fleet forget %[1]s ends this notice\n", left.Role, shortPath(src, left.Dir), fate)
	}
}

func (g *group) heading(total int) string {
	sign := "+ "
	names := make([]string, len(g.roles))
	for i, r := range g.roles {
		if names[i] = r.Role; r.Action != plan.Create {
			sign = "~ "
		}
	}
	const most = 30
	switch {
	case len(names) <= most:
		return sign + strings.Join(names, ", ")
	case len(names) == total:
		return fmt.Sprintf("%sall %d roles", sign, total)
	}
	return sign + diag.Names(names) + " (--json lists them)"
}

func (a *app) verdict(l line) styled {
	var parts []string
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
		parts = append(parts, string(a.paint(cmp.Or(undone[l.Op], "changed")+" by hand since the last sync", color.FgYellow)))
	}
	return styled(strings.Join(parts, "; "))
}

// shortPath gives a path below the manifest's folder as the manifest would.
func shortPath(src manifest.Source, path string) string {
	if rel, below := src.Below(path); below {
		return rel
	}
	return path
}

// tally counts a plan's roles in one sentence; verb says what happens to those that change.
func tally(p *plan.Plan, verb, rest string) string {
	count := func(keep func(*plan.Role) bool) int { return len(p.Names(keep)) }
	text := fmt.Sprintf("%d %s", count((*plan.Role).Writes), verb)
	switch n := count(func(r *plan.Role) bool { return r.Writes() && change.AnyWidens(r.Changes) }); {
	case n == 1:
		text += " (1 widens)"
	case n > 1:
		text += fmt.Sprintf(" (%d widen)", n)
	}
	text += fmt.Sprintf(", %d %s", count(func(r *plan.Role) bool { return r.Action == plan.None && r.HeldBack == nil }), rest)
	if n := count(heldBack); n > 0 {
		text += fmt.Sprintf(", %d with gains held back", n)
	}
	if n := count(failed); n > 0 {
		text += fmt.Sprintf(", %d failed", n)
	}
	return text + "."
}

func heldBack(r *plan.Role) bool { return len(r.HeldBack) > 0 && r.Action != plan.Error }

func failed(r *plan.Role) bool { return r.Action == plan.Error }
