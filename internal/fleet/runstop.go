package fleet

import (
	"context"
	"time"

	"fleet/internal/state/runs"
)

// stopMarkInterval is how often a run looks for the mark of a stop.
const stopMarkInterval = time.Second

// watchStopMark makes the run end once its role is marked as stopped. A stop asks each run to end, but it
// misses one that is still starting, and cannot ask in a folder that the role's user has spoilt.
func (r *Run) watchStopMark(context.Context) error {
	r.watchers = append(r.watchers, pollingWatcher(stopMarkInterval, r.markedStopped))
	return nil
}

// markedStopped reports whether the run's role is marked as stopped.
func (r *Run) markedStopped() (runs.Ending, bool) {
	stopped, _ := r.fleet.State().Stopped() // Without the marks, the request still reaches the run.
	if !stopped[r.Role.Name] {
		return runs.Ending{}, false
	}
	// A request also says who stopped the role.
	if ending, isRequested := r.endRequested(); isRequested {
		return ending, true
	}
	return runs.Ending{Outcome: runs.Stopped, Reason: "the role was stopped"}, true
}
