package cli

import (
	"fleet/internal/plan"
	"fleet/internal/policy/change"
	"fleet/internal/rule"
	"fleet/internal/suggest"
)

// planJSON is what --json prints for a plan. Programs rely on every field.
type planJSON struct {
	Plan string `json:"plan"`
	// History is the ID of the entry that the command added, if it added one.
	History int           `json:"history,omitempty"`
	Roles   []roleJSON    `json:"roles"`
	Left    []removedJSON `json:"left"`
}

type roleJSON struct {
	Name     string          `json:"name"`
	Path     string          `json:"path"`
	Action   plan.Action     `json:"action"`
	Error    string          `json:"error"`
	Widens   bool            `json:"widens"`
	Drift    bool            `json:"drift"`
	Changes  []changeJSON    `json:"changes"`
	HeldBack []changeJSON    `json:"held_back"`
	Replay   *suggest.Replay `json:"replay,omitempty"`
}

type changeJSON struct {
	Op     change.Op   `json:"op"`
	Kind   change.Kind `json:"kind"`
	Value  string      `json:"value"`
	Widens bool        `json:"widens"`
	Drift  bool        `json:"drift"`
	// Example is a call that was refused and would be allowed.
	Example rule.Call `json:"example,omitzero"`
	Why     string    `json:"why,omitempty"`
	// Path and the fields below are for a role's files other than its settings.
	Path         string `json:"path,omitempty"`
	LinesAdded   int    `json:"lines_added,omitempty"`
	LinesRemoved int    `json:"lines_removed,omitempty"`
	Grants       string `json:"grants,omitempty"`
}

type removedJSON struct {
	Name   string `json:"name"`
	Path   string `json:"path"`
	Locked bool   `json:"locked"`
}

func printPlanJSON(a *app, p *plan.Plan, history int, replays map[string]*suggest.Replay) error {
	out := planJSON{
		Plan:    p.ID,
		History: history,
		Roles:   make([]roleJSON, len(p.Roles)),
		Left:    make([]removedJSON, len(p.Removed)),
	}
	for i, r := range p.Roles {
		out.Roles[i] = roleJSON{
			Name:     r.Role,
			Path:     r.Place().Path(),
			Action:   r.Action,
			Error:    errorText(r.Err),
			Widens:   change.AnyWidens(r.Changes),
			Drift:    change.AnyDrift(r.Changes),
			Changes:  changesJSON(r.Changes),
			HeldBack: changesJSON(r.HeldBack),
			Replay:   replays[r.Role],
		}
	}
	for i, removed := range p.Removed {
		out.Left[i] = removedJSON{Name: removed.Role, Path: removed.Place().Path(), Locked: removed.Locked}
	}
	return a.printJSON(out)
}

func changesJSON(changes []change.Change) []changeJSON {
	out := make([]changeJSON, len(changes))
	for i, c := range changes {
		out[i] = changeJSON{
			Op:           c.Op,
			Kind:         c.Kind,
			Value:        c.Value,
			Widens:       c.Effect == change.Widens,
			Drift:        c.Drift,
			Example:      c.Example,
			Why:          c.Why,
			Path:         c.Path,
			LinesAdded:   c.Lines.Added,
			LinesRemoved: c.Lines.Removed,
			Grants:       c.Grants,
		}
	}
	return out
}

func errorText(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}
