package fleet

import (
	"context"

	"fleet/internal/claude"
)

// labelTelemetry names the role and the run in what Claude Code exports, if the operator has turned that on.
func (r *Run) labelTelemetry(context.Context) error {
	layers := r.reader.Layers(r.Role.Dir, r.User).In(claude.ProjectScope, claude.ManagedScope)
	r.LabelTelemetry(r.callersEnvironment(), layers, r.id)
	return nil
}
