package check

import (
	"errors"
	"io/fs"

	"fleet/internal/diag"
	"fleet/internal/state"
	"fleet/internal/state/runs"
)

// checkLiveRuns finds runs that still hold something which the role has lost.
func checkLiveRuns(rc *roleChecker) {
	folder := runs.Of(state.Dir(rc.options.StateDir), rc.role.Name)
	count, err := folder.CountOutdated(rc.role.Policy, rc.planned.SyncedExtras())
	// Only the role's user and root can list its runs, and anybody may check the role.
	if err != nil && !errors.Is(err, fs.ErrPermission) {
		rc.report(unreadable(folder.Path(), err))
	}
	if count > 0 {
		const message = "the role has lost something that is still held by %s"
		rc.report(cause(OutOfSync, inFile(folder.Path()), message, diag.Count(count, "live run")).
			hint("run fleet sync, which ends such runs"))
	}
}
