package fleet

import (
	"context"
	"fmt"
	"slices"

	"fleet/internal/diag"
	"fleet/internal/plan"
	"fleet/internal/policy"
	"fleet/internal/state"
)

// RollbackOptions say what to roll back, and how.
type RollbackOptions struct {
	WriteOptions
	// ID is that of the history entry to undo, or 0 for the newest.
	ID int
	// Force goes ahead where a file was edited since, or a role would be unlocked.
	Force bool
}

// Rollback puts back the bytes from before a history entry. It works with a broken
// manifest. If the newest command was killed before it changed a file, there is
// nothing to undo, and the result has no plan.
func Rollback(ctx context.Context, c Config, o RollbackOptions) (WriteResult, error) {
	src, options, err := locate(c)
	result := WriteResult{Source: src}
	if err != nil {
		return result, err
	}
	dir := state.Dir(options.StateDir)
	if !exists(options.StateDir) {
		_, err = dir.Entry(o.ID) // It says that there is no history, where taking the mutex would create one.
		return result, err
	}
	w, err := openWriter(ctx, c, dir, o.WriteOptions)
	if err != nil {
		return result, err
	}
	defer w.close()
	if o.ID == 0 && w.record.KilledEarly() {
		// The newest entry is now an older sync, which is not what the operator means to undo.
		result.Warnings = w.record.Warnings
		return result, nil
	}
	entry, err := entryToUndo(dir, o.ID)
	if err != nil {
		return result, err
	}
	stopped, err := dir.Stopped()
	if err != nil {
		return result, err
	}
	p := plan.Rollback(entry, w.record, stopped, o.Force)
	header := state.Header{Command: fmt.Sprint("rollback ", entry.ID), Host: options.Host}
	err = w.apply(ctx, p, header, "rolled back", &result)
	result.Warnings = append(result.Warnings, nextSyncWarnings(ctx, c, p, w.record)...)
	return result, err
}

// entryToUndo returns the entry numbered id or, for 0, the newest that is no stop or resume.
func entryToUndo(dir state.Dir, id int) (*state.Entry, error) {
	entry, err := dir.Entry(id)
	if err != nil || !entry.IsStopOrResume() {
		return entry, err
	}
	headers, _, err := dir.History()
	if older := slices.DeleteFunc(headers, state.Header.IsStopOrResume); err == nil && id == 0 && len(older) > 0 {
		return dir.Entry(older[0].ID)
	}
	return nil, diag.Errorf("entry %d is a %s, which a rollback never undoes", entry.ID, entry.Command).
		Hintf("use fleet stop and fleet resume")
}

// nextSyncWarnings names the restored roles that the next sync would change again.
func nextSyncWarnings(ctx context.Context, c Config, done *plan.Plan, record *state.Record) diag.List {
	restored := map[string]bool{}
	for _, r := range done.Roles {
		if r.Writes() {
			restored[r.Dir] = true
		}
	}
	if len(restored) == 0 {
		return nil
	}
	f, err := Open(c, nil)
	if err != nil {
		return diag.List{
			diag.Errorf("the manifest does not load, so whether the next sync would undo this is unknown").
				Hintf("fleet diff shows its mistakes"),
		}
	}
	f.Roles = slices.DeleteFunc(f.Roles, func(r *policy.Role) bool { return !restored[r.Dir] })
	next, err := planner(f, record).Plan(ctx)
	if err != nil {
		return nil
	}
	names := next.Names((*plan.Role).Writes)
	if len(names) == 0 {
		return nil
	}
	return diag.List{
		diag.Errorf("the next sync would undo this rollback for %s", diag.Names(names)).
			Hintf("revert %s too; fleet diff shows how it differs", f.Manifest.Name),
	}
}
