package cli

import (
	"github.com/spf13/cobra"

	"fleet/internal/fleet"
)

func shimCommand(a *app) *cobra.Command {
	var options fleet.ShimOptions
	cmd := &cobra.Command{
		Use:   "shim ROLE",
		Short: "Print a script that stands in for claude under any launcher",
		Long: `Print a script for the Agent SDK, a CI action or an orchestrator to start in place
of claude. It runs the role in the current folder, and leaves out whatever in its
arguments or input would widen the role.`,
		Example:           "  fleet shim coder > claude-coder && chmod +x claude-coder",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeRole,
		RunE:              func(_ *cobra.Command, args []string) error { return runShim(a, args[0], options) },
	}
	addClaudeFlag(cmd)
	addPassFlag(cmd, &options.PassFlags)
	addVarFlag(cmd, &options.Vars)
	cmd.Flags().BoolVar(&options.FailOnRefusal, "fail-on-refusal", false,
		"have the script exit 3 if Claude Code exits 0 and a call was refused")
	return cmd
}

func runShim(a *app, glob string, options fleet.ShimOptions) error {
	f, role, err := a.openOne(glob)
	if err != nil {
		return err
	}
	script, err := fleet.Shim(f, role, options)
	a.printf("%s", styled(script))
	return err
}
