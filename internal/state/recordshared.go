package state

import (
	"bytes"
	"slices"
	"strings"

	"fleet/internal/confine"
	"fleet/internal/jsonedit"
	"fleet/internal/policy"
)

// storedLine is a line of the record as a file holds it. Roles have much in common, such as their secrets and the
// built-in denies, so a line does not spell out again what an earlier one holds.
type storedLine struct {
	recordLine
	// SecretsLine is the number of an earlier line whose secrets this role has too.
	SecretsLine int `json:"secrets_line,omitempty"`
	// ActionLines gives, by an action's name, the number of an earlier line that holds it.
	ActionLines map[string]int `json:"action_lines,omitempty"`
	// SharedDenies is how many of the previous line's last denies also end this role's list.
	SharedDenies int `json:"shared_denies,omitempty"`
	// SharesSettings and SharesFiles mean that the role has the same ones as the previous line.
	SharesSettings bool `json:"shares_settings,omitempty"`
	SharesFiles    bool `json:"shares_files,omitempty"`
	// SharesFleet means that the site has the previous line's paths of the fleet.
	SharesFleet bool `json:"shares_fleet,omitempty"`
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

// dropSharedWith leaves out the denies, settings, files and paths that the previous line has too.
func (s *storedLine) dropSharedWith(previous *Written) {
	for _, deny := range slices.Backward(previous.Policy.Deny) {
		last := len(s.Policy.Deny) - 1
		if last < 0 || s.Policy.Deny[last] != deny {
			break
		}
		s.Policy.Deny = s.Policy.Deny[:last]
		s.SharedDenies++
	}
	isSame := func(a, b policy.Setting) bool { return slices.Equal(a.Path, b.Path) && bytes.Equal(a.Value, b.Value) }
	if len(s.Policy.Settings) > 0 && slices.EqualFunc(s.Policy.Settings, previous.Policy.Settings, isSame) {
		s.Policy.Settings = nil
		s.SharesSettings = true
	}
	if len(s.Files) > 0 && slices.Equal(s.Files, previous.Files) {
		s.Files = nil
		s.SharesFiles = true
	}
	if s.Site != nil && previous.Site != nil && s.Site.Equal(s.Site.WithFleetOf(previous.Site)) {
		s.Site = s.Site.WithFleetOf(&confine.Site{})
		s.SharesFleet = true
	}
}

// restoreSharedWith undoes [storedLine.dropSharedWith]. It reports whether the previous line has all it takes.
func (s *storedLine) restoreSharedWith(previous *Written) bool {
	denies := previous.Policy.Deny
	if s.SharedDenies < 0 || s.SharedDenies > len(denies) {
		return false
	}
	if shared := denies[len(denies)-s.SharedDenies:]; len(s.Policy.Deny) == 0 && len(shared) > 0 {
		s.Policy.Deny = slices.Clip(shared)
	} else {
		s.Policy.Deny = append(s.Policy.Deny, shared...)
	}
	if s.SharesSettings {
		s.Policy.Settings = slices.Clip(previous.Policy.Settings)
	}
	if s.SharesFiles {
		s.Files = slices.Clip(previous.Files)
	}
	if s.SharesFleet {
		if s.Site == nil || previous.Site == nil {
			return false
		}
		s.Site = s.Site.WithFleetOf(previous.Site)
	}
	return true
}

// fillFrom gives the line what it shares with those before it. It reports whether they have all of that.
func (s *storedLine) fillFrom(before []storedLine) bool {
	if s.SharedDenies != 0 || s.SharesSettings || s.SharesFiles || s.SharesFleet {
		if len(before) == 0 || !s.restoreSharedWith(before[len(before)-1].Written) {
			return false
		}
	}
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
