package fleet

import (
	"context"
	"time"

	"fleet/internal/diag"
	"fleet/internal/hook/denylog"
	"fleet/internal/state"
	"fleet/internal/state/runs"
	"fleet/internal/suggest/transcript"
)

// finishRecord writes the run's record, and ends its life in the state. The exit code is that of fleet run.
func (r *Run) finishRecord(ctx context.Context, ending runs.Ending, exitCode int) error {
	if r.live == nil {
		return nil
	}
	ctx = context.WithoutCancel(ctx)
	dir := r.fleet.State()
	// The record holds what can be read, and fleet runs --run says what cannot.
	conversations := readConversations(ctx, dir, runs.Record{ID: r.id, Role: r.Role.Name, Started: r.live.Started()})
	refusals, _ := refusalsByRun(ctx, dir, r.Role.Name, r.id)
	if err := r.live.Finish(ending, exitCode, conversations.usage(refusals[r.id])); err != nil {
		return diag.Errorf("cannot write the record of this run, so fleet runs will list it as lost: %w", err)
	}
	return nil
}

// conversations is what a run's transcripts say.
type conversations struct {
	// last is the zero value if the run had no conversation.
	last    transcript.Session
	calls   []transcript.Entry
	costUSD *float64
	// skipped says what could not be read, or is nil.
	skipped *diag.Problem
}

// readConversations reads the transcripts of a run.
func readConversations(ctx context.Context, dir state.Dir, run runs.Record) conversations {
	var found conversations
	reader := transcript.Reader{Visit: func(call transcript.Entry) {
		if madeDuring(run, call) {
			found.calls = append(found.calls, call)
		}
	}}
	paths := runs.Of(dir, run.Role).Transcripts(run.ID)
	total := 0.0
	allKnown := len(paths) > 0
	for _, path := range paths {
		found.last = transcript.Locate(path)
		_ = reader.ReadSession(ctx, found.last) // It fails only when ctx ends, which the caller sees.
		usd, known := reader.Cost(ctx, found.last, run.Started)
		total += usd
		allKnown = allKnown && known
	}
	if allKnown {
		found.costUSD = &total
	}
	found.skipped = reader.Warning()
	return found
}

// madeDuring reports whether a call is of this run, and not of another that had the same conversation.
func madeDuring(run runs.Record, call transcript.Entry) bool {
	if call.At.IsZero() {
		return true
	}
	// A transcript's times are cut to milliseconds.
	if call.At.Before(run.Started.Truncate(time.Millisecond)) {
		return false
	}
	return run.Ended == nil || !call.At.After(*run.Ended)
}

// usage sums the conversations up, together with the run's refusals in the log.
func (c conversations) usage(refusals []denylog.Entry) runs.Usage {
	// A build that is killed has not yet written its last calls, so the log may hold some that no transcript does.
	calls := countToolCalls(mergeCalls(c.calls, refusals))
	usage := runs.Usage{CostUSD: c.costUSD, Calls: calls, Refusals: len(refusals), Session: c.last.ID}
	if c.last.ID != "" {
		usage.Transcript = c.last.Path()
	}
	return usage
}

// refusalsByRun returns the records in a role's log of the run called id, or of each run if id is empty.
// It goes by the ID alone, because a clock can step back during a run.
func refusalsByRun(ctx context.Context, dir state.Dir, role, id string) (map[string][]denylog.Entry, diag.List) {
	refusals := map[string][]denylog.Entry{}
	logs := denylog.Local(dir.Logs(), denylog.Filter{Roles: []string{role}, Run: id})
	// The only error is the end of ctx, which the caller sees.
	_ = logs.Each(ctx, func(e *denylog.Entry) error {
		refusals[e.Run] = append(refusals[e.Run], *e)
		return nil
	})
	return refusals, logs.Failures
}
