package fleet

import (
	"context"
	"errors"
	"os"
	"time"

	"golang.org/x/term"

	"fleet/internal/claude"
	"fleet/internal/diag"
	"fleet/internal/hook"
	"fleet/internal/hook/denylog"
	"fleet/internal/policy"
	"fleet/internal/state/runs"
	"fleet/internal/suggest/transcript"
)

// turnsInterval is how often a run's transcripts are read for new turns.
const turnsInterval = 500 * time.Millisecond

// applyLimits holds the run to the limits of the last sync. It keeps them until it ends.
func (r *Run) applyLimits(context.Context) error {
	if r.limits.Seconds > 0 {
		r.watchers = append(r.watchers, r.watchTime)
	}
	if r.limits.Refusals > 0 {
		r.watchers = append(r.watchers, r.watchRefusals)
	}
	if r.limits.Turns > 0 {
		r.watchers = append(r.watchers, r.watchTurns)
		r.explainers = append(r.explainers, r.explainTurns(r.passLimit(policy.TurnsLimit, claude.MaxTurnsFlag)))
	}
	if r.limits.USD > 0 {
		r.explainers = append(r.explainers, r.explainCost(r.passLimit(policy.USDLimit, claude.MaxBudgetFlag)))
	}
	r.warnOfLooseLimits()
	return nil
}

// passLimit gives a limit to the build as a flag. It returns the limit, which the caller's own flag may have lowered.
func (r *Run) passLimit(key policy.LimitKey, flag string) policy.Limit {
	limit := r.limits.Get(key)
	amount, replaced := r.Args.Cap(flag, limit.Amount)
	for _, value := range replaced {
		r.Warnings.Add(diag.Pos{}, "left out %s %q, since role %s has limits.%s", flag, value, r.Role.Name, limit)
	}
	return policy.Limit{Key: key, Amount: amount}
}

func (r *Run) warnOfLooseLimits() {
	// A build whose output is no terminal is headless without being told.
	isInteractive := !r.Args.Headless && term.IsTerminal(int(os.Stdout.Fd()))
	if isInteractive && r.limits.USD > 0 {
		r.Warnings.Add(diag.Pos{}, "limits.usd does not hold in an interactive run").
			Hintf("pass -p, or bound the run with limits.time or limits.turns")
	}
	if r.Args.Has("--no-session-persistence") && (r.limits.Turns > 0 || r.limits.USD > 0) {
		const message = "with no transcript, limits.turns holds only for each prompt, " +
			"and a run that reaches it or limits.usd is recorded as failed"
		r.Warnings.Add(diag.Pos{}, message).Hintf("leave out --no-session-persistence")
	}
}

func reached(limit policy.Limit) runs.Ending {
	return runs.Ending{Outcome: runs.Limit, Reason: "it reached limits." + limit.String()}
}

func (r *Run) watchTime(ctx context.Context) (runs.Ending, bool) {
	limit := r.limits.Get(policy.TimeLimit)
	select {
	case <-ctx.Done():
		return runs.Ending{}, false
	case <-time.After(limit.Duration()):
		return reached(limit), true
	}
}

var errTooManyRefusals = errors.New("the run has had too many refusals")

// refusedCalls counts the calls that the log shows to have been refused.
type refusedCalls struct {
	count int
	// ids holds those of the calls that have been counted, since one command may be refused many hosts.
	ids map[string]bool
}

// add counts a record. It passes over one that was only inferred from what a command printed, since the command ran,
// and a line in any file that it prints could cause one.
func (c *refusedCalls) add(record hook.Record) {
	if record.Reason == hook.Sandbox || c.ids[record.ID] {
		return
	}
	c.count++
	if record.ID != "" {
		c.ids[record.ID] = true
	}
}

// watchRefusals ends the run at the first refused call beyond its limit.
func (r *Run) watchRefusals(ctx context.Context) (runs.Ending, bool) {
	refused := refusedCalls{ids: map[string]bool{}}
	follower := denylog.Follower{
		Dir:    r.fleet.State().Logs(),
		Filter: denylog.Filter{Roles: []string{r.Role.Name}, Run: r.id},
		Visit: func(entry *denylog.Entry) error {
			refused.add(entry.Record)
			if refused.count > r.limits.Refusals {
				return errTooManyRefusals
			}
			return nil
		},
		Pause: func(diag.List) error { return nil },
	}
	err := follower.Follow(ctx)
	return reached(r.limits.Get(policy.RefusalsLimit)), errors.Is(err, errTooManyRefusals)
}

// watchTurns ends the run at the first turn beyond its limit. The build's own flag is exact, but it starts
// to count anew at each prompt, and does nothing in an interactive run.
func (r *Run) watchTurns(ctx context.Context) (runs.Ending, bool) {
	var meters []*transcript.Meter
	for {
		select {
		case <-ctx.Done():
			return runs.Ending{}, false
		case <-time.After(turnsInterval):
		}
		meters = r.updateMeters(ctx, meters)
		turns := 0
		for _, meter := range meters {
			turns += meter.Turns
		}
		if turns > r.limits.Turns {
			return reached(r.limits.Get(policy.TurnsLimit)), true
		}
	}
}

// updateMeters adds a meter for each of the run's transcripts that has none yet, and brings them all up to date.
func (r *Run) updateMeters(ctx context.Context, meters []*transcript.Meter) []*transcript.Meter {
	if r.live == nil {
		return nil
	}
	for i, path := range runs.Of(r.fleet.State(), r.Role.Name).Transcripts(r.id) {
		if i >= len(meters) {
			meters = append(meters, &transcript.Meter{Path: path, Since: r.live.Started()})
		}
	}
	for _, meter := range meters {
		meter.Update(ctx)
	}
	return meters
}

// explainTurns recognises a build that ended because it was out of turns.
func (r *Run) explainTurns(limit policy.Limit) runExplainer {
	return r.explainLimit(limit, func(meter *transcript.Meter) bool { return meter.OutOfTurns })
}

// explainCost recognises a build that ended because it had spent its budget.
func (r *Run) explainCost(limit policy.Limit) runExplainer {
	return r.explainLimit(limit, func(meter *transcript.Meter) bool {
		// The cost alone does not tell, since that of a fork includes what it inherited.
		return meter.USD >= limit.Amount && !meter.Failed && !meter.OutOfTurns
	})
}

// explainLimit asks the run's last transcript, because a build exits 1 at a limit as it does for any other error.
func (r *Run) explainLimit(limit policy.Limit, isReached func(*transcript.Meter) bool) runExplainer {
	return func(ctx context.Context, exitCode int) (runs.Ending, bool) {
		if exitCode != 1 {
			return runs.Ending{}, false
		}
		meters := r.updateMeters(context.WithoutCancel(ctx), nil)
		return reached(limit), len(meters) > 0 && isReached(meters[len(meters)-1])
	}
}
