package cli

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"fleet/internal/fleet"
)

func stopCommand(a *app) *cobra.Command {
	var flags writeFlags
	var runID string
	cmd := &cobra.Command{
		Use:   "stop {ROLE... | --run ID}",
		Short: "End a role's runs, and refuse its every call",
		Long: `End the runs of these roles, start no new one, and refuse every call of any other
agent in them. It works with a broken manifest, and outlasts sync, rollback and a
reboot, until fleet resume. ROLE may be a glob.

With --run, end that one run and leave its role as it is.`,
		Example: `  fleet stop coder -m 'It pushed to main'
  fleet stop '*'
  fleet stop --run "$id"`,
		Args: func(cmd *cobra.Command, args []string) error {
			if !cmd.Flags().Changed("run") {
				return cobra.MinimumNArgs(1)(cmd, args)
			}
			if len(args) > 0 {
				return errors.New("give roles or --run, not both")
			}
			return nil
		},
		ValidArgsFunction: a.completeRoles,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return stopRun(a, runID, flags)
			}
			result, err := fleet.Stop(cmd.Context(), a.config(), args, flags.WriteOptions)
			words := outcomeWords{changed: "stopped", unchanged: "already stopped"}
			printErr := printWritten(a, result, flags.json, words)
			return cmp.Or(err, printErr)
		},
	}
	flags.addTo(cmd)
	cmd.Flags().StringVar(&runID, "run", "", "end only the run with this `ID`")
	return cmd
}

func stopRun(a *app, id string, flags writeFlags) error {
	stopped, err := fleet.StopRun(a.config(), id, flags.Message)
	if err != nil {
		return err
	}
	if flags.json {
		return a.printJSON(stopped)
	}
	a.printf("Run %s of role %s was asked to end.\n", stopped.Run, stopped.Role)
	return nil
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
