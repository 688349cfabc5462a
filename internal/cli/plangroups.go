package cli

import (
	"cmp"
	"fmt"
	"slices"

	"fleet/internal/change"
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
