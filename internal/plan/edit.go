package plan

import (
	"errors"
	"slices"
	"strings"
	"sync"

	"fleet/internal/claude"
	"fleet/internal/diag"
	"fleet/internal/hook/hookcmd"
	"fleet/internal/policy"
	"fleet/internal/policy/change"
	"fleet/internal/rule"
	"fleet/internal/settings"
	"fleet/internal/state"
	"fleet/internal/system/safefile"
)

// reparse starts again from the old bytes, or from nothing if they are broken.
func reparse(old safefile.Content) settings.File {
	if file, err := settings.Parse("", old.Data); err == nil {
		return file
	}
	return settings.Empty()
}

// contentOf returns the bytes of an edited file.
func contentOf(file settings.File) (safefile.Content, error) {
	data, err := file.Bytes()
	return safefile.Content{Exists: true, Data: data}, err
}

var errTooLarge = diag.Errorf("its settings file would be over the size limit").Hintf("give it fewer rules and settings")

// edited is the outcome of bringing a file to what is wanted.
type edited struct {
	next    safefile.Content
	changes []change.Change
	states  change.States
	// doubt is why Claude Code may drop the file all the same.
	doubt error
}

// placeOf puts off the look at a role's folder until a change needs it. With no role there is no folder to see.
func placeOf(role *policy.Role) func() rule.Place {
	if role == nil {
		return nil
	}
	return sync.OnceValue(func() rule.Place { return claude.PlaceOf(role) })
}

func edit(file settings.File, old safefile.Content, wanted, last *state.Written, role *policy.Role) (edited, error) {
	e := edited{next: old, states: change.States{Wanted: wanted.Policy, Place: placeOf(role)}}
	if len(file.Repairs) > 0 {
		value := "repair: take out " + strings.Join(file.Repairs, " and ")
		e.changes = append(e.changes, change.Change{Op: change.Modify, Kind: change.File, Value: value, Drift: last != nil})
	}
	var lastPolicy policy.Policy
	var lastHook *hookcmd.Hook
	if last != nil {
		lastPolicy, lastHook, e.states.LastWritten = last.Policy, &last.Hook, &last.Policy
	}
	e.states.OnDisk = file.Policy(wanted.Policy, lastPolicy)
	e.states.OnDisk.Confine = confinementOnDisk(file, wanted, lastPolicy)
	e.states.SandboxLosses = sandboxLosses(file, wanted, e.states)
	sandbox := file.Policy(sandboxOf(last))
	e.changes = slices.Concat(e.changes, file.Lock(wanted.Hook, lastHook), e.states.Changes())
	file.Set(wanted.Policy, lastPolicy)
	e.changes = append(e.changes, editSandbox(file, wanted, last, sandbox)...)
	e.changes = append(e.changes, removeForbiddenKeys(file, wanted.Policy)...)
	if problem := file.Dropped(); problem != nil && isOthersChoice(problem, old) {
		e.doubt = problem.Err
	} else if problem != nil {
		return e, diag.Errorf("Claude Code would ignore its whole settings file, since %w", problem.Err).Hintf("mend that under settings in the manifest")
	}
	if !file.Changed() {
		return e, nil
	}
	next, err := contentOf(file)
	if len(next.Data) > settings.MaxSize {
		err = errTooLarge
	}
	e.next = next
	return e, err
}

// isOthersChoice reports whether problem is a word that was in the file already,
// and that only fleet's list may lack. To refuse the lock over it would help nobody.
func isOthersChoice(problem *diag.Problem, old safefile.Content) bool {
	if _, ok := errors.AsType[claude.UnknownChoiceError](problem); !ok {
		return false
	}
	before := reparse(old).Dropped()
	return before != nil && before.Err.Error() == problem.Err.Error()
}
