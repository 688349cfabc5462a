package plan

import (
	"errors"
	"slices"
	"strings"

	"fleet/internal/claude"
	"fleet/internal/diag"
	"fleet/internal/hook/hookcmd"
	"fleet/internal/policy"
	"fleet/internal/policy/change"
	"fleet/internal/settings"
	"fleet/internal/state"
	"fleet/internal/system/safefile"
)

var errTooLarge = diag.Errorf("its settings file would be over the size limit").
	Hintf("give it fewer rules and settings")

// rendered is a settings file that holds what is wanted.
type rendered struct {
	content safefile.Content
	// record describes content. It is what was wanted, with the site that the file's own hooks give.
	record *state.Written
	// lockChanges and sandboxChanges describe the edits that a comparison of policies does not show.
	lockChanges, sandboxChanges []change.Change
	// doubt is why Claude Code may ignore the file all the same.
	doubt error
}

// changesAround returns all the changes to the file, given those to its policy.
func (r rendered) changesAround(policyChanges []change.Change) []change.Change {
	return slices.Concat(r.lockChanges, policyChanges, r.sandboxChanges)
}

// renderNew returns the settings file that holds what is wanted and nothing else.
func renderNew(wanted *state.Written) (rendered, error) {
	return renderOver(safefile.Content{}, wanted, nil)
}

// renderOver is [render] for content that has not been parsed.
func renderOver(old safefile.Content, wanted, last *state.Written) (rendered, error) {
	return render(reparse(old), old, wanted, last)
}

// render returns old with what is wanted in it, and without what only last had. It keeps all other keys.
// file is the parsed form of old, and is used up. last is nil for a role that has no record.
func render(file settings.File, old safefile.Content, wanted, last *state.Written) (rendered, error) {
	next := rendered{content: old, record: new(*wanted)}
	var lastPolicy policy.Policy
	var lastHook *hookcmd.Hook
	if last != nil {
		lastPolicy = last.Policy
		lastHook = &last.Hook
	}
	if len(file.Repairs) > 0 {
		value := "repair: take out " + strings.Join(file.Repairs, " and ")
		next.lockChanges = []change.Change{{Op: change.Modify, Kind: change.File, Value: value, Drift: last != nil}}
	}
	sandboxOnDisk := file.Policy(sandboxOf(last))
	hasLock := isUntouched(old, last) && last.Hook == wanted.Hook
	if !hasLock {
		next.lockChanges = append(next.lockChanges, file.Lock(wanted.Hook, lastHook)...)
	}
	file.Set(wanted.Policy, lastPolicy)
	next.sandboxChanges = editSandbox(file, next.record, last, sandboxOnDisk)
	next.sandboxChanges = append(next.sandboxChanges, removeForbiddenKeys(file, wanted.Policy)...)

	if problem := file.Dropped(); problem != nil {
		if !isPreexistingUnknownValue(problem, old) {
			return next, diag.Errorf("Claude Code would ignore its whole settings file, since %w", problem.Err).
				Hintf("mend that under settings in the manifest")
		}
		next.doubt = problem.Err
	}
	if !file.Changed() {
		return next, nil
	}
	var err error
	next.content, err = contentOf(file)
	if len(next.content.Data) > settings.MaxSize {
		return next, errTooLarge
	}
	return next, err
}

// isPreexistingUnknownValue reports whether problem is about a value that was in the file already, and
// that a newer Claude Code may know although fleet does not. To refuse the lock over it would help nobody.
func isPreexistingUnknownValue(problem *diag.Problem, old safefile.Content) bool {
	if _, ok := errors.AsType[claude.UnknownChoiceError](problem); !ok {
		return false
	}
	before := reparse(old).Dropped()
	return before != nil && before.Err.Error() == problem.Err.Error()
}

// reparse parses a settings file. It returns an empty one if the content is broken.
func reparse(content safefile.Content) settings.File {
	if file, err := settings.Parse("", content.Data); err == nil {
		return file
	}
	return settings.Empty()
}

// contentOf returns the bytes of an edited file.
func contentOf(file settings.File) (safefile.Content, error) {
	data, err := file.Bytes()
	return safefile.Content{Exists: true, Data: data}, err
}
