package cli

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"fleet/internal/diag"
	"fleet/internal/plan"
	"fleet/internal/policy"
	"fleet/internal/state"
)

type rollbackFlags struct {
	writeFlags
	force bool
}

func (a *app) rollbackCommand() *cobra.Command {
	var flags rollbackFlags
	cmd := &cobra.Command{
		Use:   "rollback [ID]",
		Short: "Put back the files from before a sync",
		Long: `Put back the exact bytes from before an entry of fleet history, by default the
newest. A rollback is itself an entry, and works with a broken manifest.`,
		Example: `  fleet rollback
  fleet rollback 7 --force`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(cmd *cobra.Command, args []string) error { return a.runRollback(cmd.Context(), args, flags) },
	}
	cmd.Flags().BoolVar(&flags.force, "force", false, "go ahead where a file was edited since, or a role would be unlocked")
	flags.addTo(cmd)
	return cmd
}

func (a *app) runRollback(ctx context.Context, args []string, flags rollbackFlags) error {
	id := 0
	if len(args) > 0 {
		if id, _ = strconv.Atoi(args[0]); id < 1 {
			return diag.Errorf("%q is not the ID of a history entry", args[0]).Hintf("fleet history lists them")
		}
	}
	src, options, err := a.locate()
	if err != nil {
		return err
	}
	dir := state.Dir(options.StateDir)
	if !exists(options.StateDir) {
		_, err = dir.Entry(id) // It says that there is no history, where the lock would create one.
		return err
	}
	s, err := a.lock(ctx, dir, flags.writeFlags)
	if err != nil {
		return err
	}
	defer s.Close()
	if id == 0 && s.record.KilledEarly() {
		// The newest entry is now an older sync, which is not what the operator means to undo.
		a.warn(s.record.Warnings...)
		a.notef("It had changed no file, so there is nothing to roll back.")
		return nil
	}
	entry, err := s.Entry(id)
	if err != nil {
		return err
	}
	p := plan.Rollback(entry, s.record, flags.force)
	j := job{p, fmt.Sprint("rollback ", entry.ID), src, "", options.Host, "rolled back", "already as before"}
	err = a.carryOut(ctx, s, j, flags.writeFlags)
	a.warnIfSyncWouldUndo(ctx, p, s.record)
	return err
}

func (a *app) warnIfSyncWouldUndo(ctx context.Context, done *plan.Plan, record *state.Record) {
	restored := map[string]bool{}
	for _, r := range done.Roles {
		if r.Writes() {
			restored[r.Dir] = true
		}
	}
	if len(restored) == 0 {
		return
	}
	f, err := a.loadQuietly(nil)
	if err != nil {
		a.warn(diag.Errorf("the manifest does not load, so whether the next sync would undo this is unknown").Hintf("fleet diff shows its mistakes"))
		return
	}
	f.roles = slices.DeleteFunc(f.roles, func(r *policy.Role) bool { return !restored[r.Dir] })
	next, err := a.planSync(f, record).Plan(ctx)
	if err != nil {
		return
	}
	if names := next.Names((*plan.Role).Writes); len(names) > 0 {
		a.warn(diag.Errorf("the next sync would undo this rollback for %s", diag.Names(names)).
			Hintf("revert %s too; fleet diff shows how it differs", f.manifest.Name))
	}
}
