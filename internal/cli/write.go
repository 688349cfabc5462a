package cli

import (
	"context"
	"strings"
	"time"

	"github.com/hashicorp/go-multierror"
	"github.com/spf13/cobra"

	"fleet/internal/apply"
	"fleet/internal/diag"
	"fleet/internal/manifest"
	"fleet/internal/plan"
	"fleet/internal/state"
	"fleet/internal/unixuser"
)

// writeFlags are those of every command that changes settings files.
type writeFlags struct {
	lockTimeout time.Duration
	json        bool
}

func (w *writeFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().DurationVar(&w.lockTimeout, "lock-timeout", 30*time.Second, "how long to wait for another fleet to finish")
	cmd.Flags().BoolVar(&w.json, "json", false, "print JSON")
}

// session is a locked state directory, tidied and read.
type session struct {
	*state.Store
	record *state.Record
	// waited means that another fleet ran first.
	waited bool
}

func (a *app) lock(ctx context.Context, dir state.Dir, flags writeFlags) (*session, error) {
	s := &session{}
	var err error
	s.Store, err = dir.Lock(ctx, state.Wait{Limit: flags.lockTimeout, Notify: func(holder string) {
		s.waited = true
		a.notef("waiting: %s", holder)
	}})
	if err != nil {
		return nil, err
	}
	if s.record, err = s.Recover(); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// job is a plan, and what to say about it in the history and to the operator.
type job struct {
	plan    *plan.Plan
	command string
	source  manifest.Source
	// manifestHash is "" if the manifest played no part.
	manifestHash, host string
	// verb is what happens to a role, as in "3 synced".
	verb, rest string
}

// carryOut applies the job's plan and reports it.
func (a *app) carryOut(ctx context.Context, s *session, j job, flags writeFlags) error {
	id, err := apply.Run{
		Plan: j.plan, Store: s.Store, Record: s.record, Progress: a.progress("writing"),
		Header: state.Header{
			Command: j.command, User: unixuser.Operator(), Host: j.host, Manifest: j.source.Path(), ManifestHash: j.manifestHash,
		},
	}.Apply(ctx)
	failures := multierror.Append(nil, j.plan.Err(), err)

	a.warn(j.plan.Warnings...)
	if flags.json {
		failures = multierror.Append(failures, a.printPlanJSON(j.plan, id))
	} else {
		a.printChanges(j.plan, j.source)
		if a.printf("%s", tally(j.plan, j.verb, j.rest)); id != 0 {
			a.printf(" History entry %d", id)
		}
		a.printf("\n")
	}
	if names := j.plan.Names(failed); len(names) > 0 {
		failures = multierror.Append(failures, notDone(j.verb, names))
	}
	return failures.ErrorOrNil()
}

func notDone(verb string, names []string) error {
	const most = 100
	if len(names) > most {
		return diag.Errorf("not %s: %s", verb, diag.Names(names)).Hintf("fleet diff lists them all")
	}
	return diag.Errorf("not %s: %s", verb, strings.Join(names, ", "))
}
