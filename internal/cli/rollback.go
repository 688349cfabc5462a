package cli

import (
	"cmp"
	"context"
	"strconv"

	"github.com/spf13/cobra"

	"fleet/internal/diag"
	"fleet/internal/fleet"
)

type rollbackFlags struct {
	writeFlags
	force bool
}

func rollbackCommand(a *app) *cobra.Command {
	var flags rollbackFlags
	cmd := &cobra.Command{
		Use:   "rollback [ID]",
		Short: "Put back the files from before a sync",
		Long: `Put back the exact bytes from before an entry of fleet history, by default the
newest that is not a stop or a resume. A rollback is itself an entry, and works
with a broken manifest.`,
		Example: `  fleet rollback
  fleet rollback 7 --force`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			return runRollback(cmd.Context(), a, args, flags)
		},
	}
	cmd.Flags().BoolVar(&flags.force, "force", false,
		"go ahead where a file was edited since, or a role would be unlocked")
	flags.addTo(cmd)
	addVerboseFlag(cmd)
	return cmd
}

func runRollback(ctx context.Context, a *app, args []string, flags rollbackFlags) error {
	options := fleet.RollbackOptions{WriteOptions: flags.WriteOptions, Force: flags.force}
	if len(args) > 0 {
		id, err := strconv.Atoi(args[0])
		if err != nil || id < 1 {
			return diag.Errorf("%q is not the ID of a history entry", args[0]).Hintf("fleet history lists them")
		}
		options.ID = id
	}
	result, err := fleet.Rollback(ctx, a.config(), options)
	words := outcomeWords{changed: "rolled back", unchanged: "already as before"}
	printErr := printWritten(a, result, flags.json, words)
	err = cmp.Or(err, printErr)
	if err == nil && result.Plan == nil {
		a.notef("It had changed no file, so there is nothing to roll back.")
	}
	return err
}
