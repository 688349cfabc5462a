package fleet

import (
	"context"
	"sync"
	"syscall"
	"time"

	"fleet/internal/state/runs"
	"fleet/internal/system/supervise"
)

const (
	// requestPoll is how often a run looks for a request to end. With endGrace, it keeps a stop within two seconds.
	requestPoll = 200 * time.Millisecond
	// endGrace is how long Claude Code has between being asked to end and being killed.
	endGrace = time.Second
)

// runWatcher blocks until the run must end, and says why. It returns false if ctx is done first, which is
// when Claude Code has ended. Whatever has to live as long as the run is a watcher, even if it never ends one:
// the record is written only after each has returned.
type runWatcher func(ctx context.Context) (runs.Ending, bool)

// runExplainer is asked once Claude Code has ended by itself. It may turn the exit into an ending that is fleet's,
// as when a limit that the build enforces was reached.
type runExplainer func(ctx context.Context, exitCode int) (runs.Ending, bool)

// watch runs the watchers until Claude Code has ended. If one of them ended it, watch also returns why.
func (r *Run) watch(ctx context.Context, child *supervise.Child) (syscall.WaitStatus, *runs.Ending) {
	exited := make(chan syscall.WaitStatus, 1)
	go func() { exited <- child.Wait() }()

	r.child = child
	var running sync.WaitGroup
	defer running.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	watchers := append([]runWatcher{pollingWatcher(requestPoll, r.endRequested)}, r.watchers...)
	endings := make(chan runs.Ending, len(watchers))
	for _, watcher := range watchers {
		running.Go(func() {
			if ending, mustEnd := watcher(ctx); mustEnd {
				endings <- ending
			}
		})
	}
	select {
	case status := <-exited:
		return status, nil
	case ending := <-endings:
		return endChild(child, exited), &ending
	}
}

// endChild asks Claude Code to end, and kills it if it has not done so within the grace.
func endChild(child *supervise.Child, exited <-chan syscall.WaitStatus) syscall.WaitStatus {
	child.Signal(syscall.SIGTERM)
	select {
	case status := <-exited:
		return status
	case <-time.After(endGrace):
		child.Signal(syscall.SIGKILL)
		return <-exited
	}
}

// pollingWatcher returns a watcher that asks at each interval whether the run must end.
func pollingWatcher(interval time.Duration, mustEnd func() (runs.Ending, bool)) runWatcher {
	return func(ctx context.Context) (runs.Ending, bool) {
		ticker := time.NewTicker(interval)
		defer ticker.Stop()
		for {
			select {
			case <-ctx.Done():
				return runs.Ending{}, false
			case <-ticker.C:
			}
			if ending, isDue := mustEnd(); isDue {
				return ending, true
			}
		}
	}
}

// endRequested reports whether a stop or a sync has asked the run to end. No request reaches a run that could not
// be recorded.
func (r *Run) endRequested() (runs.Ending, bool) {
	if r.live == nil {
		return runs.Ending{}, false
	}
	return r.live.EndRequested()
}

// explain returns why a run ended that no watcher ended, or nil if fleet had no part in it.
func (r *Run) explain(ctx context.Context, exitCode int) *runs.Ending {
	// The hook may have seen a request first, and then Claude Code exits 0.
	if ending, isRequested := r.endRequested(); isRequested {
		return &ending
	}
	for _, explainer := range r.explainers {
		if ending, found := explainer(ctx, exitCode); found {
			return &ending
		}
	}
	return nil
}
