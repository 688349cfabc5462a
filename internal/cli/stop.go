package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"fleet/internal/fleet"
)

func stopCommand(a *app) *cobra.Command {
	var flags writeFlags
	cmd := &cobra.Command{
		Use:   "stop ROLE...",
		Short: "Refuse every call of a role, in running agents too",
		Long: `Refuse every call of these roles, also in agents that are running, and start no
new one. It works with a broken manifest, and outlasts sync, rollback and a
reboot, until fleet resume. ROLE may be a glob.`,
		Example: `  fleet stop coder -m 'It pushed to main'
  fleet stop '*'`,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: a.completeRoles,
		RunE: func(cmd *cobra.Command, args []string) error {
			result, err := fleet.Stop(cmd.Context(), a.config(), args, flags.WriteOptions)
			words := outcomeWords{changed: "stopped", unchanged: "already stopped"}
			printErr := printWritten(a, result, flags.json, words)
			return cmp.Or(err, printErr)
		},
	}
	flags.addTo(cmd)
	return cmd
}

func resumeCommand(a *app) *cobra.Command {
	var flags writeFlags
	cmd := &cobra.Command{
		Use:               "resume ROLE...",
		Short:             "End a stop",
		Long:              "Give stopped roles their rules back, in running agents too. ROLE may be a glob.",
		Example:           "  fleet resume coder",
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: a.completeRoles,
		RunE: func(cmd *cobra.Command, args []string) error {
			result, err := fleet.Resume(cmd.Context(), a.config(), args, flags.WriteOptions)
			words := outcomeWords{changed: "resumed", unchanged: "not stopped"}
			printErr := printWritten(a, result, flags.json, words)
			return cmp.Or(err, printErr)
		},
	}
	flags.addTo(cmd)
	return cmd
}
