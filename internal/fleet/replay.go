package fleet

import (
	"context"

	"fleet/internal/diag"
	"fleet/internal/plan"
	"fleet/internal/suggest"
)

// Replay judges each role's recorded calls under the policies before and after a plan.
// A role whose policy does not change is left out.
func Replay(ctx context.Context, f *Fleet, p *plan.Plan, o CallOptions) (map[string]*suggest.Replay, diag.List, error) {
	replays := map[string]*suggest.Replay{}
	roles := f.rolesByName()
	calls := newRecordedCalls(f, o)
	for _, r := range p.Roles {
		before, after, changed := r.Policies()
		if !changed {
			continue
		}
		replayer := suggest.NewReplayer(before, after, placesOf(roles[r.Role]))
		if _, err := calls.each(ctx, roles[r.Role], replayer.Add); err != nil {
			return nil, nil, err
		}
		replays[r.Role] = replayer.Result()
	}
	return replays, calls.Warnings(), nil
}
