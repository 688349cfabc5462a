package fleet

import (
	"context"
	"slices"
	"time"

	"fleet/internal/diag"
	"fleet/internal/hook/denylog"
	"fleet/internal/hook/hookcmd"
)

// countRefusals counts this run's calls in the role's log. Finding none is an error if the log may be incomplete.
func (r *Run) countRefusals(ctx context.Context, started time.Time) (int, error) {
	dir := r.fleet.State()
	refusals, _ := refusalsByRun(ctx, dir, r.Role.Name, r.id) // The second reading meets the same failures.
	if refused := len(refusals[r.id]); refused > 0 {
		return refused, nil
	}
	// The clock may have stepped back since the start, and a file's time may lag it by a tick.
	since := started.Round(0)
	if byElapsed := time.Now().Round(0).Add(-time.Since(started)); byElapsed.Before(since) {
		since = byElapsed
	}
	filter := denylog.Filter{Roles: []string{r.Role.Name}, Since: since.Add(-time.Second)}
	logs := denylog.Local(dir.Logs(), filter)
	if err := logs.Each(ctx, func(*denylog.Entry) error { return nil }); err != nil {
		return 0, err
	}
	hookGaps := denylog.HookGaps(dir, []hookcmd.Hook{r.Hook}, filter)
	if doubts := slices.Concat(logs.Failures, logs.Gaps, hookGaps); len(doubts) > 0 {
		return 0, diag.Errorf("cannot tell whether a call of this run was refused: %w", doubts[0])
	}
	return 0, nil
}
