package fleet

import (
	"context"

	"fleet/internal/state/runs"
)

// pruneFiles removes what earlier runs of the role made, and no live run can still need.
func (r *Run) pruneFiles(context.Context) error {
	if r.live == nil {
		return nil
	}
	dir := r.fleet.State()
	// A run that cannot be listed may need any of the files.
	if agents, err := runs.Of(dir, r.Role.Name).Agents(); err == nil && len(agents) > 0 {
		dir.PruneRunFiles(r.Role.Name, agents[0].Started)
	}
	return nil
}
