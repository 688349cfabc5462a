package fleet

import (
	"cmp"
	"context"
	"time"

	"github.com/hashicorp/go-multierror"

	"fleet/internal/apply"
	"fleet/internal/diag"
	"fleet/internal/hook/hookcmd"
	"fleet/internal/manifest"
	"fleet/internal/plan"
	"fleet/internal/policy"
	"fleet/internal/state"
)

// stopPatience is how long a stop waits for the mutex before it writes the roles' files without it.
const stopPatience = time.Second

// stopRequest is one stop or resume of the roles that match globs.
type stopRequest struct {
	config  Config
	globs   []string
	options manifest.Options
	dir     state.Dir
	// listed holds the roles of the manifest, if it loads.
	listed []*policy.Role
	result WriteResult
}

func newStopRequest(c Config, globs []string) (*stopRequest, error) {
	src, options, err := locate(c)
	s := &stopRequest{config: c, globs: globs, options: options, dir: state.Dir(options.StateDir)}
	s.result.Source = src
	if err != nil {
		return s, err
	}
	if f, err := OpenDespiteSettings(c, nil); err == nil {
		s.listed = f.Roles
	}
	return s, nil
}

// Stop ends the runs of the roles that match globs, and makes the roles refuse every call until Resume.
// It works with a broken manifest. It does each part that it can, and its error names the others.
func Stop(ctx context.Context, c Config, globs []string, o WriteOptions) (WriteResult, error) {
	s, err := newStopRequest(c, globs)
	if err != nil {
		return s.result, err
	}
	record, err := s.dir.ReadRecord()
	if err != nil {
		return s.result, err
	}
	// A misspelt name must not keep the other roles running.
	targets, unmatched := s.targets(record)
	if len(targets) == 0 && s.listed == nil && len(record.Warnings) > 0 {
		return s.result, s.stopByLogFolders(o.Message)
	}
	if len(targets) == 0 {
		return s.result, unmatched
	}
	wasStopped, _ := s.dir.Stopped() // If the marks cannot be read, each role counts as newly stopped.

	// The marks go first. From then on no run starts, and the next sync finishes a stop that was killed.
	markErr := s.dir.MarkStopped(roleNamesOf(targets))
	endErr := endRunsOf(s.dir, roleNamesOf(targets), o.Message)
	err = s.writeStops(ctx, plan.Stops{Targets: targets, Record: record, WasStopped: wasStopped}, o)
	failures := multierror.Append(nil, unmatched, s.reportMarks(targets, markErr, endErr), err)
	return s.result, failures.ErrorOrNil()
}

// stopByLogFolders does what a stop can while neither the manifest nor the record says where the roles' files are.
// It always returns an error, since those files do not get the stop.
func (s *stopRequest) stopByLogFolders(message string) error {
	const cause = "neither the manifest nor the state's record of the roles can be read"
	const hint = "run fleet stop as the user who syncs, or mend the manifest"
	_, roles, err := rolesWithLogs(s.config, s.globs)
	if err != nil || len(roles) == 0 {
		return diag.Errorf("nothing was stopped, since %s", cause).Hintf(hint)
	}
	markErr := s.dir.MarkStopped(roles)
	if markErr != nil {
		markErr = diag.Errorf("the state does not mark %s as stopped: %w", diag.Names(roles), markErr)
	}
	endErr := endRunsOf(s.dir, roles, message)
	const partial = "the stop of %s reaches only what fleet run started, since %s"
	return multierror.Append(diag.Errorf(partial, diag.Names(roles), cause).Hintf(hint), markErr, endErr)
}

// writeStops puts the stop into each role's file and, if the state can be had, into the history.
func (s *stopRequest) writeStops(ctx context.Context, stops plan.Stops, o WriteOptions) error {
	brief := o
	brief.MutexTimeout = min(o.MutexTimeout, stopPatience)
	w, err := openWriter(ctx, s.config, s.dir, brief)
	if err != nil {
		s.writeUnrecorded(ctx, stops)
		o.MutexTimeout -= brief.MutexTimeout
		quiet := s.config
		quiet.Waiting = nil // The first wait has named the holder.
		w, err = openWriter(ctx, quiet, s.dir, o)
	}
	if err != nil {
		return s.unrecordedError(err)
	}
	defer w.close()

	// Whoever held the mutex may have added roles, or written a file again.
	stops.Record = w.record
	stops.Targets, _ = s.targets(w.record)
	var markErr error
	for _, t := range stops.Targets {
		markErr = cmp.Or(w.store.SetStopped(t.Role, true), markErr)
	}
	header := state.Header{Command: state.StopCommand, Host: s.options.Host}
	err = w.apply(ctx, stops.Stop(s.hookOf), header, "stopped", &s.result)
	return multierror.Append(nil, markErr, err).ErrorOrNil()
}

// writeUnrecorded puts the stop into each role's file without the mutex.
func (s *stopRequest) writeUnrecorded(ctx context.Context, stops plan.Stops) {
	s.result.Plan = stops.Stop(s.hookOf)
	apply.WriteUnrecorded(ctx, s.result.Plan)
	// These roles still need their entry in the history, although their files will not change again.
	for _, role := range s.result.Plan.Names((*plan.Role).Writes) {
		delete(stops.WasStopped, role)
	}
}

// unrecordedError says what is missing from a stop that never got the mutex.
func (s *stopRequest) unrecordedError(why error) error {
	p := s.result.Plan
	s.result.Warnings = append(s.result.Warnings, p.Warnings...)
	missing := diag.Errorf("this stop is missing from the history: %w", why).Hintf("%s", diag.HintOf(why))
	failures := multierror.Append(nil, missing, p.Err())
	if names := p.Names((*plan.Role).Failed); len(names) > 0 {
		failures = multierror.Append(failures, notDone("stopped", names))
	}
	return failures
}

// reportMarks says how far the marks and the requests to end runs make up for each other, and for the files.
func (s *stopRequest) reportMarks(targets []state.Target, markErr, endErr error) error {
	marked, _ := s.dir.Stopped() // Marks that cannot be read count as missing.
	var unmarked []string
	for _, t := range targets {
		if !marked[t.Role] {
			unmarked = append(unmarked, t.Role)
		}
	}
	if len(unmarked) > 0 && markErr != nil {
		problem := diag.Errorf("the state does not mark %s as stopped: %w", diag.Names(unmarked), markErr).
			Hintf("only a role's own file holds its stop now; mend the cause, and run fleet stop again")
		return multierror.Append(problem, endErr)
	}
	for _, problem := range diag.Split(endErr) {
		s.result.Warnings.Add(diag.Pos{}, "%w", problem).Hintf("a run also ends by itself once it sees the stop")
	}
	if failed := s.result.Plan.Names((*plan.Role).Failed); len(failed) > 0 {
		const message = "the runs of %s end and no new one starts, but an agent that fleet run did not start goes on"
		s.result.Warnings.Add(diag.Pos{}, message, diag.Names(failed)).
			Hintf("mend the error below; then fleet stop or fleet sync finishes the stop")
	}
	return nil
}

// Resume undoes Stop.
func Resume(ctx context.Context, c Config, globs []string, o WriteOptions) (WriteResult, error) {
	s, err := newStopRequest(c, globs)
	if err != nil {
		return s.result, err
	}
	w, err := openWriter(ctx, c, s.dir, o)
	if err != nil {
		return s.result, err
	}
	defer w.close()
	targets, unmatched := s.targets(w.record)
	if len(targets) == 0 {
		return s.result, unmatched
	}
	wasStopped, err := s.dir.Stopped()
	if err != nil {
		return s.result, err
	}
	for _, t := range targets {
		if err := w.store.SetStopped(t.Role, false); err != nil {
			return s.result, err
		}
	}
	p := plan.Stops{Targets: targets, Record: w.record, WasStopped: wasStopped}.Resume()
	err = w.apply(ctx, p, state.Header{Command: state.ResumeCommand, Host: s.options.Host}, "resumed", &s.result)
	return s.result, multierror.Append(nil, unmatched, err).ErrorOrNil()
}

func (s *stopRequest) hookOf(role string) hookcmd.Hook {
	return plan.HookOf(&policy.Role{Name: role}, s.options)
}

// targets returns the matching roles among those that were synced and those of the manifest,
// and an error for each glob that matches none.
func (s *stopRequest) targets(record *state.Record) (matching []state.Target, unmatched error) {
	targets := record.Targets()
	synced := map[string]state.Target{}
	for _, t := range targets {
		synced[t.Dir] = t
	}
	for _, role := range s.listed {
		if synced[role.Dir].Role != role.Name {
			targets = append(targets, state.TargetOf(role))
		}
	}
	taken := map[string]bool{}
	for _, t := range targets {
		if manifest.Matches(s.globs, t.Role) && !taken[t.Dir] {
			// A role that was renamed and not yet synced is still known by its old name.
			matching = append(matching, cmp.Or(synced[t.Dir], t))
			taken[t.Dir] = true
		}
	}
	return matching, s.result.Source.RequireMatches(s.globs, roleNamesOf(targets))
}

func roleNamesOf(targets []state.Target) []string {
	names := make([]string, len(targets))
	for i, t := range targets {
		names[i] = t.Role
	}
	return names
}
