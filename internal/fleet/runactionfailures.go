package fleet

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"fleet/internal/action"
	"fleet/internal/diag"
)

// maxFailureLength is how many characters of a failed action's output the operator is shown.
const maxFailureLength = 400

// actionFailures remembers the actions whose last call failed, as on an expired token. Only the agent hears such a
// failure, and Claude Code still exits 0, so the operator would otherwise take the work for done.
type actionFailures struct {
	mutex sync.Mutex
	// texts holds what the agent heard, by the action's name.
	texts map[string]string
}

// note takes the result of a call that ran. A success makes up for an earlier failure.
func (f *actionFailures) note(name string, result action.Result) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if result.OK {
		delete(f.texts, name)
		return
	}
	if f.texts == nil {
		f.texts = map[string]string{}
	}
	f.texts[name] = result.Text
}

// warnings returns one warning for each action whose last call failed.
func (f *actionFailures) warnings(runID string) diag.List {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	var warnings diag.List
	for _, name := range slices.Sorted(maps.Keys(f.texts)) {
		line := strings.Join(strings.Fields(f.texts[name]), " ")
		warnings.Add(diag.Pos{}, "the last call of the action %s failed: %.*s", name, maxFailureLength, line).
			Hintf("fleet runs --run %s names the transcript, which has all that the agent heard", runID)
	}
	return warnings
}
