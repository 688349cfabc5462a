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
func (r *Run) countRefusals(ctx context.Context, started time.Time) (refused int, err error) {
	// A file's time may lag the clock by a tick.
	filter := denylog.Filter{Roles: []string{r.Role.Name}, Since: started.Add(-time.Second)}
	logs := denylog.Local(r.fleet.State().Logs(), filter)
	err = logs.Each(ctx, func(e *denylog.Entry) error {
		if e.Run == r.id {
			refused++
		}
		return nil
	})
	hookGaps := denylog.HookGaps(r.fleet.State(), []hookcmd.Hook{r.Hook}, filter)
	doubts := slices.Concat(logs.Failures, logs.Gaps, hookGaps)
	if err == nil && refused == 0 && len(doubts) > 0 {
		err = diag.Errorf("cannot tell whether a call of this run was refused: %w", doubts[0])
	}
	return refused, err
}
