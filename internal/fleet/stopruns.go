package fleet

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/hashicorp/go-multierror"

	"fleet/internal/diag"
	"fleet/internal/state"
	"fleet/internal/state/runs"
	"fleet/internal/system/unixuser"
)

// StoppedRun is a run that was asked to end. Programs rely on every JSON field.
type StoppedRun struct {
	Run  string `json:"run"`
	Role string `json:"role"`
}

// StopRun asks one run to end, and leaves its role as it is. It needs neither the manifest nor the mutex.
// The message says why, for the run's record.
func StopRun(c Config, id, message string) (StoppedRun, error) {
	_, options, err := locate(c)
	if err != nil {
		return StoppedRun{}, err
	}
	dir := state.Dir(options.StateDir)
	// A run may outlive its role's place in the manifest, so the log folders say where to look.
	folders, err := os.ReadDir(dir.Logs())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return StoppedRun{}, diag.Errorf("cannot list the runs: %w", err).Hintf("run fleet as the user who syncs")
	}
	ending := stopEnding("this run", message)
	var stopped StoppedRun
	var failure error
	// One role's user can give a file another role's ID, so the search does not end at the first match.
	for _, folder := range folders {
		if !folder.IsDir() {
			continue
		}
		err := runs.Of(dir, folder.Name()).RequestEnd(id, ending)
		if err == nil {
			stopped = StoppedRun{Run: id, Role: folder.Name()}
		} else if !errors.Is(err, runs.ErrNotRunning) {
			failure = fmt.Errorf("role %s: %w", folder.Name(), err)
		}
	}
	switch {
	case stopped.Role != "":
		return stopped, nil
	case failure != nil:
		return stopped, diag.Errorf("run %q was not stopped, since some runs cannot be reached: %w", id, failure).
			Hintf("run fleet as the role's user or as root; fleet stop ROLE also ends the run")
	}
	return stopped, diag.Errorf("no run with the ID %q is running", id).Hintf("fleet runs lists the runs")
}

// stopEnding says who stopped what and, if they gave a message, why.
func stopEnding(what, message string) runs.Ending {
	reason := unixuser.Operator() + " stopped " + what
	if message != "" {
		reason += ": " + message
	}
	return runs.Ending{Outcome: runs.Stopped, Reason: reason}
}

// endRunsOf asks every run of the roles to end. The message says why, for their records.
func endRunsOf(dir state.Dir, roles []string, message string) error {
	ending := stopEnding("the role", message)
	var failures *multierror.Error
	for _, role := range roles {
		if _, err := runs.Of(dir, role).RequestEndOfAll(ending); err != nil {
			failures = multierror.Append(failures, diag.Errorf("cannot ask the runs of role %s to end: %w", role, err))
		}
	}
	return failures.ErrorOrNil()
}
