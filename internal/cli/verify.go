package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"fleet/internal/fleet"
	"fleet/internal/verify"
)

type verifyFlags struct {
	probeFlags
	verbose bool
}

func verifyCommand(a *app) *cobra.Command {
	var flags verifyFlags
	cmd := &cobra.Command{
		Use:   "verify [ROLE...]",
		Short: "Ask a real Claude Code whether each role is locked down",
		Long: `Ask a real Claude Code whether it loads each role's rules, refuses and logs an
unlisted call, and gives each expect case its verdict. The model is scripted, so
this needs no account. No probed call takes effect. ROLE may be a glob.

The exit code is 1 if a check failed, and 2 if one could not be made.`,
		Example: `  fleet verify
  fleet verify release --verbose
  fleet verify --as-run                  # for roles that only fleet run starts
  fleet verify --claude ./next/claude    # before an upgrade`,
		ValidArgsFunction: a.completeRoles,
		RunE: func(cmd *cobra.Command, args []string) error {
			return runVerify(cmd.Context(), a, args, flags)
		},
	}
	flags.addTo(cmd)
	cmd.Flags().BoolVar(&flags.AsRun, "as-run", false, "judge each role as fleet run starts it, which needs no trust")
	cmd.Flags().BoolVarP(&flags.verbose, "verbose", "v", false, "list the checks that passed too")
	return cmd
}

func runVerify(ctx context.Context, a *app, globs []string, flags verifyFlags) error {
	f, err := a.open(globs)
	if err != nil {
		return err
	}
	result, err := fleet.Verify(ctx, f, flags.ProbeOptions)
	if result == nil {
		return err
	}
	if flags.json {
		printErr := a.printJSON(result)
		err = cmp.Or(printErr, err)
	} else if result.Version != "" {
		printVerified(a, result, flags.verbose)
	}
	a.warn(result.Warnings...)
	if err == nil && result.Names(verify.Fail) != nil {
		return errFound
	}
	return err
}
