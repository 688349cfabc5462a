package fleet

import (
	"bytes"
	"context"
	"crypto/rand"
	"os"
	"slices"

	"fleet/internal/claude"
	"fleet/internal/diag"
	"fleet/internal/hook/hookcmd"
	"fleet/internal/state/runs"
)

// register makes this process a run that status lists, and that a sync can end.
func (r *Run) register(context.Context) error {
	if r.options.DryRun {
		return nil
	}
	r.id = rand.Text()
	pinned := r.Pinned()
	grants, err := r.syncedGrants()
	if err != nil {
		return err
	}
	path, err := runs.Of(r.fleet.State(), r.Role.Name).Register(r.id, r.Dir, pinned, grants)
	nothingToRevoke := len(pinned.Allow)+len(pinned.Directories)+len(grants) == 0 && pinned.Confine == nil
	switch {
	case err != nil && nothingToRevoke:
		r.Warnings.Add(diag.Pos{}, "fleet status will not list this run: %w", err)
		return nil
	case err != nil:
		const message = "cannot record this run for a later sync to revoke, so %s was not started: %w"
		return diag.Errorf(message, r.Role.Name, err).
			Hintf("free some room, or run fleet sync, which gives the role's user a log folder")
	}
	// A sync that came before the registration did not see this run.
	if !r.isStillSyncedWith(grants) {
		return diag.Errorf("%s was synced while it was starting, so it was not started", r.Role.Name).
			Hintf("run it again")
	}
	r.Handlers = map[string]hookcmd.Handler{claude.PreToolUse: r.Hook.RevocationHandler(path)}
	if r.Elsewhere && r.fleet.State().RotateSessions(r.Role.Name) == nil {
		r.Handlers["SessionStart"] = hookcmd.AppendHandler(r.fleet.State().SessionsFile(r.Role.Name))
	}
	return nil
}

// syncedGrants identifies the servers and the granting files that the run will load.
func (r *Run) syncedGrants() ([]string, error) {
	if len(r.Role.Files) == 0 && len(r.Role.Servers) == 0 {
		return nil, nil
	}
	record, err := r.fleet.State().ReadRecord()
	if err != nil {
		return nil, err
	}
	return record.Extras(r.Role.Dir).Grants(), nil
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
