package fleet

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"fleet/internal/claude"
	"fleet/internal/diag"
	"fleet/internal/hook/hookcmd"
	"fleet/internal/state"
	"fleet/internal/state/runs"
)

// register makes this process a run that status lists, and that a sync can end.
func (r *Run) register(ctx context.Context) error {
	if r.options.DryRun {
		return nil
	}
	r.id = rand.Text()
	pinned := r.Pinned()
	grants := r.startingGrants()
	start := runs.Start{
		ID:        r.id,
		Build:     r.Version,
		Dir:       r.Dir,
		Pinned:    pinned,
		Grants:    grants,
		Variables: inheritedVariables(),
	}
	var err error
	r.live, err = runs.Of(r.fleet.State(), r.Role.Name).Begin(ctx, start, r.limits.Concurrent)
	nothingToRevoke := len(pinned.Allow)+len(pinned.Directories)+len(grants) == 0 && pinned.Confine == nil
	switch {
	case errors.Is(err, runs.ErrTooMany):
		const message = "%s is at its limit of %s, so it was not started"
		return diag.Errorf(message, r.Role.Name, diag.Count(r.limits.Concurrent, "concurrent run")).
			Hintf("wait for a run to end, or raise limits.concurrent; fleet runs %s lists them", r.Role.Name)
	case err != nil && nothingToRevoke && len(r.limits.All()) == 0:
		r.Warnings.Add(diag.Pos{}, "fleet status will not list this run: %w", err)
		return nil
	case err != nil:
		const message = "cannot record this run for a later sync to revoke, so %s was not started: %w"
		return diag.Errorf(message, r.Role.Name, err).
			Hintf(logFolderHint)
	}
	// A sync that came before the registration did not see this run.
	if !r.isStillSyncedWith(grants) {
		r.live.Abandon()
		return diag.Errorf("%s was synced while it was starting, so it was not started", r.Role.Name).
			Hintf("run it again")
	}
	r.Handlers = map[string]hookcmd.Handler{
		claude.PreToolUse: r.Hook.RevocationHandler(r.live.Path(), os.Getpid()),
		// A handler for SessionStart would add lines to the output that a launcher reads.
		"UserPromptSubmit": hookcmd.TranscriptHandler(r.live.TranscriptsFile()),
	}
	if r.Elsewhere && r.fleet.State().RotateSessions(r.Role.Name) == nil {
		r.Handlers["SessionStart"] = hookcmd.AppendHandler(r.fleet.State().SessionsFile(r.Role.Name))
	}
	return nil
}

// idForCommand returns the run's ID or, for a run that is not registered, a word that stands for it.
func (r *Run) idForCommand() string { return cmp.Or(r.id, "RUN_ID") }

// inheritedVariables returns the names in fleet's environment, which the secrets' variables have already left.
func inheritedVariables() []string {
	var names []string
	for _, entry := range os.Environ() {
		if name, value, _ := strings.Cut(entry, "="); name != "" && value != "" {
			names = append(names, name)
		}
	}
	return names
}

// canHoldGrants reports whether the run loads anything that a sync could take away without changing its settings.
func (r *Run) canHoldGrants() bool {
	return len(r.Role.Files) > 0 || len(r.Role.Servers) > 0 || r.actions != nil
}

// startingGrants identifies the servers, the actions and the granting files that the run was prepared with.
func (r *Run) startingGrants() []string {
	if !r.canHoldGrants() {
		return nil
	}
	return r.extras.Grants()
}

// syncedGrants identifies those that the role has now.
func (r *Run) syncedGrants() ([]string, error) {
	if !r.canHoldGrants() {
		return nil, nil
	}
	synced, err := r.syncedExtras()
	return synced.Grants(), err
}

// syncedExtras returns what the latest sync gave the role, which may be newer than the run.
func (r *Run) syncedExtras() (state.Extras, error) {
	if r.fleet.State().StillHolds(r.recordStamp) {
		return r.extras, nil
	}
	record, err := r.fleet.State().ReadRecord()
	if err != nil {
		return state.Extras{}, fmt.Errorf("cannot read what was last synced: %w", err)
	}
	return record.Extras(r.Role.Dir), nil
}

// isStillSyncedWith reports whether the role has the settings that the run was prepared from, and these grants.
func (r *Run) isStillSyncedWith(grants []string) bool {
	settingsNow, err := os.ReadFile(r.Role.SettingsPath())
	if err != nil || !bytes.Equal(settingsNow, r.settings) {
		return false
	}
	grantsNow, err := r.syncedGrants()
	return err == nil && slices.Equal(grantsNow, grants)
}
