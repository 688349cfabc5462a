package cli

import (
	"slices"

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

// detail is how much of a plan is shown.
type detail int

const (
	// foldedLock shows every change, with fleet's own lock as one line.
	foldedLock detail = iota
	// abridged is foldedLock, except that it shows only the grants of a new role.
	abridged
	// everyPart shows each part of the lock, and the keys that fleet generates for the sandbox.
	everyPart
)

// groupLines shows each change once, under all the roles that have it. What widens comes first.
func groupLines(p *plan.Plan) []*group {
	return groupLinesIn(p, foldedLock)
}

// groupLinesIn is [groupLines] at a given level of detail.
func groupLinesIn(p *plan.Plan, level detail) []*group {
	foldMessages := level != everyPart && manyMessages(p)
	return wideningFirst(sharing.Groups(p.Roles, func(r *plan.Role) []line {
		lines := linesOf(r, level)
		for i := range lines {
			lines[i].Example = rule.Call{} // Roles that share a change need not share its example.
			if lines[i].Kind == change.Message && foldMessages {
				lines[i].Value = "new text, which fleet show ROLE prints"
			}
		}
		return lines
	}))
}

// wideningFirst splits the groups, so that every line that widens stands above every line that does not.
func wideningFirst(groups []*group) []*group {
	var widening, others []*group
	for _, g := range groups {
		gains := &group{Holders: g.Holders}
		rest := &group{Holders: g.Holders}
		for _, l := range g.Items {
			if l.Effect == change.Widens {
				gains.Items = append(gains.Items, l)
			} else {
				rest.Items = append(rest.Items, l)
			}
		}
		if len(gains.Items) > 0 {
			widening = append(widening, gains)
		}
		if len(rest.Items) > 0 {
			others = append(others, rest)
		}
	}
	if len(widening) == 0 {
		return others
	}
	// The last group that widens can keep its other lines, which saves repeating its heading.
	last := widening[len(widening)-1]
	if i := slices.IndexFunc(others, func(g *group) bool { return slices.Equal(g.Holders, last.Holders) }); i >= 0 {
		last.Items = append(last.Items, others[i].Items...)
		others = slices.Delete(others, i, i+1)
	}
	return append(widening, others...)
}

func linesOf(r *plan.Role, level detail) []line {
	if r.Action == plan.Error {
		return nil
	}
	changes := r.Changes
	if level == everyPart && len(changes) > 0 {
		changes = slices.Concat(changes, r.SandboxParts())
	}
	lines := make([]line, 0, len(changes)+len(r.HeldBack))
	for _, c := range changes {
		lines = append(lines, line{Change: c})
	}
	for _, c := range r.HeldBack {
		lines = append(lines, line{Change: c, heldBack: true})
	}
	if level == everyPart {
		return lines
	}
	lines = foldLock(lines)
	if level == abridged && r.IsNew() {
		return abridgeNewRole(lines)
	}
	return lines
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
