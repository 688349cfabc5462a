package fleet

import (
	"context"

	"fleet/internal/claude"
	"fleet/internal/diag"
)

// findBuild finds Claude Code's program.
func (r *Run) findBuild(context.Context) (err error) {
	r.Program, err = claude.Find(r.fleet.Options.Claude)
	return err
}

// requireRecentBuild asks Claude Code for its version, and refuses one that would not hold the lock.
func (r *Run) requireRecentBuild(ctx context.Context) (err error) {
	if r.Version, err = claude.Version(ctx, r.Program); err != nil {
		return err
	}
	oldest := claude.OldestWorking
	flaw := "drops the role's whole settings file"
	if r.Elsewhere || r.Policy.Confine != nil {
		oldest = claude.OldestTested
		flaw = "may not hold the lock in another folder or a sandbox"
	}
	if claude.Older(r.Version, oldest) {
		return diag.Errorf("Claude Code %s %s, so %s was not started", r.Version, flaw, r.Role.Name).
			Hintf("install Claude Code %s or later", claude.OldestTested)
	}
	return nil
}

// requireNoSwitches refuses a variable in the user's state file that would override the lock.
// No flag keeps Claude Code from reading that file.
func (r *Run) requireNoSwitches(context.Context) error {
	stateFile := r.reader.Layers(r.Role.Dir, r.User).In(claude.StateScope)
	if switches := stateFile.EnvSwitches(claude.OverridingVariables...); len(switches) > 0 {
		first := switches[0]
		return diag.At(first.Pos, "%s would override the lock, so %s was not started", first.Key, r.Role.Name).
			Hintf("remove it from this file")
	}
	return nil
}
