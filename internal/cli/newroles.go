package cli

import (
	"slices"
	"strings"

	"fleet/internal/plan"
	"fleet/internal/policy"
	"fleet/internal/policy/change"
)

// abridgedNote follows the changes of new roles that were abridged.
const abridgedNote = "For a new role's denies, limits, files and the commands of its actions, run fleet show ROLE."

// hasLongNewRoles reports whether the changes of a plan's new roles would fill a screen.
func hasLongNewRoles(p *plan.Plan) bool {
	const maxLines = 20
	count := 0
	for _, g := range groupLines(p) {
		if slices.ContainsFunc(g.Holders, (*plan.Role).IsNew) {
			count += len(g.Items)
		}
	}
	return count > maxLines
}

// abridgeNewRole keeps what a new role is granted, and the lines that say it is locked and confined.
// The rest only repeats the manifest. The role's actions share one line, which also stands for their allows.
func abridgeNewRole(lines []line) []line {
	var kept []line
	var actions []string
	for _, l := range lines {
		switch {
		case l.heldBack, l.Drift:
			kept = append(kept, l)
		case l.Kind == change.Action:
			name, _, _ := strings.Cut(l.Value, ":")
			actions = append(actions, name)
		case l.Effect == change.Widens, l.Kind == change.Lock, l.Change == change.Confined:
			kept = append(kept, l)
		}
	}
	if len(actions) == 0 {
		return kept
	}
	kept = slices.DeleteFunc(kept, func(l line) bool {
		isForAction := func(name string) bool { return l.Value == policy.ActionTool(name) }
		return l.Kind == change.Allow && !l.heldBack && slices.ContainsFunc(actions, isForAction)
	})
	all := change.Change{Op: change.Add, Kind: change.Action, Value: strings.Join(actions, ", "), Effect: change.Widens}
	return append(kept, line{Change: all})
}
