package apply

import (
	"context"
	"slices"

	"fleet/internal/plan"
)

// WriteUnrecorded writes the files of an urgent plan without the state, and so without its mutex and history.
// It marks in the plan the roles that it could not write. A file that another fleet changes meanwhile is left alone.
func WriteUnrecorded(ctx context.Context, p *plan.Plan) {
	writes := slices.DeleteFunc(slices.Clone(p.Roles), func(r *plan.Role) bool { return !r.Writes() })
	failUnfinished(writes, Run{Plan: p}.write(ctx, writes))
}
