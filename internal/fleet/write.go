package fleet

import (
	"context"
	"strings"
	"time"

	"github.com/hashicorp/go-multierror"

	"fleet/internal/apply"
	"fleet/internal/diag"
	"fleet/internal/manifest"
	"fleet/internal/plan"
	"fleet/internal/state"
	"fleet/internal/system/unixuser"
)

// WriteOptions are those of every operation that changes settings files.
type WriteOptions struct {
	// MutexTimeout is how long to wait for another fleet to finish.
	MutexTimeout time.Duration
	// Message says why, for the history.
	Message string
}

// WriteResult is what an operation that changes settings files did. It is worth
// showing even beside an error, since one role's failure holds up no other.
type WriteResult struct {
	// Plan says what became of each role. It is nil if the operation ended before it tried any.
	Plan *plan.Plan
	// Source is where the manifest is.
	Source manifest.Source
	// HistoryID is that of the new history entry, or 0 if no file changed.
	HistoryID int
	// Warnings include those of the plan.
	Warnings diag.List
}

// writer is a state directory whose mutex this process holds, recovered and read.
type writer struct {
	store   *state.Store
	record  *state.Record
	config  Config
	message string
}

// openWriter takes the mutex, and tidies up after a command that was killed.
func openWriter(ctx context.Context, c Config, dir state.Dir, o WriteOptions) (*writer, error) {
	w := &writer{config: c, message: o.Message}
	store, err := dir.Acquire(ctx, state.Wait{Limit: o.MutexTimeout, Notify: func(holder string) {
		if c.Waiting != nil {
			c.Waiting(holder)
		}
	}})
	if err != nil {
		return nil, err
	}
	w.store = store
	c.commit()
	if w.record, err = store.RecoverFrom(c.earlyRecordOf(dir)); err != nil {
		w.close()
		return nil, err
	}
	return w, nil
}

func (w *writer) close() { w.store.Close() }

// apply carries out p, and adds the outcome to result. The verb says what happens to
// a role, as in "not synced".
func (w *writer) apply(ctx context.Context, p *plan.Plan, header state.Header, verb string, result *WriteResult) error {
	header.User = unixuser.Operator()
	header.Manifest = result.Source.Path()
	header.Message = w.message
	run := apply.Run{
		Plan:     p,
		Store:    w.store,
		Record:   w.record,
		Header:   header,
		Progress: w.config.progress("writing"),
	}
	id, err := run.Apply(ctx)
	result.Plan = p
	result.HistoryID = id
	result.Warnings = append(result.Warnings, p.Warnings...)

	failures := multierror.Append(nil, p.Err(), err)
	if names := p.Names((*plan.Role).Failed); len(names) > 0 {
		failures = multierror.Append(failures, notDone(verb, names))
	}
	return failures.ErrorOrNil()
}

// notDone returns the last error of a command, which names the roles that failed.
func notDone(verb string, names []string) error {
	const maxNames = 100
	if len(names) > maxNames {
		return diag.Errorf("not %s: %s", verb, diag.Names(names)).Hintf("fleet diff lists them all")
	}
	return diag.Errorf("not %s: %s", verb, strings.Join(names, ", "))
}
