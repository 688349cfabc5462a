package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"fleet/internal/fleet"
)

type syncFlags struct {
	writeFlags
	plan                     string
	noWiden, force, exitCode bool
}

func syncCommand(a *app) *cobra.Command {
	var flags syncFlags
	cmd := &cobra.Command{
		Use:   "sync [ROLE...]",
		Short: "Write each role's settings, and lock it down",
		Long: `Write each role's settings file, with its rules, dontAsk mode and the deny hook.
Each file is replaced atomically, and its old bytes go into the history first.
A role that fails does not hold up the others. ROLE may be a glob.`,
		Example: `  fleet sync
  fleet sync --plan 3f9c1a07be52    # only what diff showed
  fleet sync -m 'Ticket 12'          # say why, for fleet history ROLE
  fleet sync --no-widen --exit-code # from cron`,
		ValidArgsFunction: a.completeRoles,
		RunE: func(cmd *cobra.Command, args []string) error {
			return runSync(cmd.Context(), a, args, flags)
		},
	}
	cmd.Flags().StringVar(&flags.plan, "plan", "", "go ahead only if the plan is still the one with this `ID`")
	cmd.Flags().BoolVar(&flags.noWiden, "no-widen", false,
		"hold back every change that widens, and exit 1 if there was one")
	cmd.Flags().BoolVar(&flags.force, "force", false,
		"replace broken settings files, take folders over from another manifest, and go ahead without a working hook")
	cmd.Flags().BoolVar(&flags.exitCode, "exit-code", false, "exit 1 if an edit by hand was undone")
	flags.addTo(cmd)
	addVerboseFlag(cmd)
	return cmd
}

func runSync(ctx context.Context, a *app, globs []string, flags syncFlags) error {
	f, err := a.openWith(a.config().ReadingAhead(), globs)
	if err != nil {
		return err
	}
	options := fleet.SyncOptions{WriteOptions: flags.WriteOptions, NoWiden: flags.noWiden, Force: flags.force}
	if a.flags.Changed("plan") {
		options.PlanID = &flags.plan
	}
	result, err := fleet.Sync(ctx, f, options)
	printErr := printWritten(a, result, flags.json, outcomeWords{changed: "synced", unchanged: "already in sync"})
	if err != nil || printErr != nil {
		return cmp.Or(err, printErr)
	}
	if flags.noWiden && result.Plan.AwaitsReview() {
		return errFound
	}
	if flags.exitCode && result.Plan.UndoesEdit() {
		return errFound
	}
	return nil
}
