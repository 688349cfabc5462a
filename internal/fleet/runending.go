package fleet

import (
	"context"

	"fleet/internal/state/runs"
)

// runWatcher blocks until the run must end, and says why. It returns false if ctx is done first, which is
// when Claude Code has ended.
type runWatcher func(ctx context.Context) (runs.Ending, bool)

// runExplainer is asked once Claude Code has ended by itself. It may turn the exit into an ending that is fleet's,
// as when a limit that the build enforces was reached.
type runExplainer func(ctx context.Context, exitCode int) (runs.Ending, bool)
