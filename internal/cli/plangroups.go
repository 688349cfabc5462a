package cli

import (
	"fleet/internal/plan"
	"fleet/internal/policy/change"
	"fleet/internal/rule"
	"fleet/internal/sharing"
)

// line is a change as it is shown.
type line struct {
	change.Change
	heldBack bool
}

// group is the lines that exactly these roles share.
type group = sharing.Group[*plan.Role, line]

// groupLines shows each change once, under all the roles that have it.
func groupLines(p *plan.Plan) []*group {
	fold := manyMessages(p)
	return sharing.Groups(p.Roles, func(r *plan.Role) []line {
		lines := linesOf(r)
		for i := range lines {
			lines[i].Example = rule.Call{} // Roles that share a change need not share its example.
			if lines[i].Kind == change.Message && fold {
				lines[i].Value = "new text, which fleet show ROLE prints"
			}
		}
		return lines
	})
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
		lines = append(lines, line{Change: c, heldBack: true})
	}
	return foldAddedDenies(lines)
}

// manyMessages reports whether one edit to a template would bury the other changes.
func manyMessages(p *plan.Plan) bool {
	const maxMessages = 3
	messages := map[string]bool{}
	for _, r := range p.Roles {
		for _, c := range r.Changes {
			if c.Kind == change.Message {
				messages[c.Value] = true
			}
		}
	}
	return len(messages) > maxMessages
}

// examplesOf returns a role's examples by the value of their change.
func examplesOf(r *plan.Role) map[string]rule.Call {
	examples := map[string]rule.Call{}
	for _, c := range r.Changes {
		if !c.Example.IsZero() {
			examples[c.Value] = c.Example
		}
	}
	return examples
}
