package state

import (
	"slices"
	"strings"

	"fleet/internal/jsonedit"
	"fleet/internal/policy"
)

// storedLine is a line of the record as a file holds it. Many roles have the same actions and all have the
// same secrets, so only the first line that has one spells it out.
type storedLine struct {
	recordLine
	// SecretsLine is the number of an earlier line whose secrets this role has too.
	SecretsLine int `json:"secrets_line,omitempty"`
	// ActionLines gives, by an action's name, the number of an earlier line that holds it.
	ActionLines map[string]int `json:"action_lines,omitempty"`
}

// firstLines holds the number of the first line with each action and each list of secrets, by its JSON.
type firstLines map[string]int

// earlier returns the number of an earlier line that holds value, or zero if line number is the first.
func (f firstLines) earlier(value any, number int) int {
	key := string(jsonedit.Encode(value))
	first, found := f[key]
	if !found {
		f[key] = number
	}
	return first
}

// shorten returns the line with a given number, less what the lines before it hold.
func (f firstLines) shorten(line recordLine, number int) storedLine {
	run := line.Run
	stored := storedLine{recordLine: line, ActionLines: map[string]int{}}
	stored.Written = new(*line.Written)
	if len(run.Secrets) > 0 {
		stored.SecretsLine = f.earlier(run.Secrets, number)
	}
	if stored.SecretsLine > 0 {
		stored.Run.Secrets = nil
	}
	stored.Run.Actions = nil
	for _, action := range run.Actions {
		if first := f.earlier(action, number); first > 0 {
			stored.ActionLines[action.Name] = first
		} else {
			stored.Run.Actions = append(stored.Run.Actions, action)
		}
	}
	return stored
}

// fillFrom gives the line what it shares with those before it. It reports whether they have all of that.
func (s storedLine) fillFrom(before []storedLine) bool {
	exists := func(number int) bool { return number >= 1 && number <= len(before) }
	if s.SecretsLine != 0 {
		if !exists(s.SecretsLine) {
			return false
		}
		s.Run.Secrets = before[s.SecretsLine-1].Run.Secrets
	}
	for name, number := range s.ActionLines {
		if !exists(number) {
			return false
		}
		action := policy.FindAction(before[number-1].Run.Actions, name)
		if action == nil {
			return false
		}
		s.Run.Actions = append(s.Run.Actions, *action)
	}
	slices.SortFunc(s.Run.Actions, func(a, b policy.Action) int { return strings.Compare(a.Name, b.Name) })
	return true
}
