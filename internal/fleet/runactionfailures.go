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

// actionFailures remembers the actions whose last call failed, as on an expired token, or was refused. Only the agent
// hears that, and Claude Code still exits 0, so the operator would otherwise take the work for done.
type actionFailures struct {
	mutex  sync.Mutex
	byName map[string]actionFailure
}

// actionFailure is a call that did not do its work.
type actionFailure struct {
	wasRefused bool
	// text is what the agent heard.
	text string
}

// noteResult takes the result of a call that ran. A success makes up for an earlier failure.
func (f *actionFailures) noteResult(name string, result action.Result) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if result.OK {
		delete(f.byName, name)
		return
	}
	f.byName[name] = actionFailure{text: result.Text}
}

// noteRefusal takes a call that did not run. An earlier failure stays, since a retry is often refused only because
// the failure used up max_calls.
func (f *actionFailures) noteRefusal(name, reason string) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if earlier, found := f.byName[name]; !found || earlier.wasRefused {
		f.byName[name] = actionFailure{wasRefused: true, text: reason}
	}
}

// warnings returns one warning for each action whose last call did not do its work.
func (f *actionFailures) warnings(runID string) diag.List {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	var warnings diag.List
	for _, name := range slices.Sorted(maps.Keys(f.byName)) {
		failure := f.byName[name]
		message := "the last call of the action %s failed: %.*s"
		if failure.wasRefused {
			message = "the last call of the action %s was refused: %.*s"
		}
		line := strings.Join(strings.Fields(failure.text), " ")
		warnings.Add(diag.Pos{}, message, name, maxFailureLength, line).
			Hintf("fleet runs --run %s names the transcript, which has all that the agent heard", runID)
	}
	return warnings
}
