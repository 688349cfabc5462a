package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"fleet/internal/fleet"
)

type forgetFlags struct {
	writeFlags
	unlock bool
}

func forgetCommand(a *app) *cobra.Command {
	var flags forgetFlags
	cmd := &cobra.Command{
		Use:   "forget ROLE...",
		Short: "Stop reporting a role that left the manifest",
		Long: `Stop reporting a role that left the manifest. Its file stays locked, unless
--unlock takes fleet's keys out of it. ROLE may be a glob.`,
		Example: `  fleet forget triage
  fleet forget triage --unlock`,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: a.completeRemoved,
		RunE: func(cmd *cobra.Command, args []string) error {
			return runForget(cmd.Context(), a, args, flags)
		},
	}
	cmd.Flags().BoolVar(&flags.unlock, "unlock", false, "take the rules, the mode and the hook out of the role's file")
	flags.addTo(cmd)
	addVerboseFlag(cmd)
	return cmd
}

func runForget(ctx context.Context, a *app, globs []string, flags forgetFlags) error {
	f, err := a.open(nil)
	if err != nil {
		return err
	}
	options := fleet.ForgetOptions{WriteOptions: flags.WriteOptions, Unlock: flags.unlock}
	result, err := fleet.Forget(ctx, f, globs, options)
	words := outcomeWords{changed: "unlocked", unchanged: "forgotten and left as it is"}
	printErr := printWritten(a, result, flags.json, words)
	return cmp.Or(err, printErr)
}

func (a *app) completeRemoved(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
	a.flags = cmd.Flags()
	f, err := fleet.Open(a.config(), nil)
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	names, _ := fleet.RemovedNames(f) // A shell has no place for an error.
	return names, cobra.ShellCompDirectiveNoFileComp
}
