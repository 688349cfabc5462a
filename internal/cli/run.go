package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"fleet/internal/fleet"
)

// runJSON is the launch that run would make. Programs rely on every field.
type runJSON struct {
	Dir       string   `json:"dir"`
	Command   []string `json:"command"`
	ConfigDir string   `json:"config_dir"`
}

func runCommand(a *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "run ROLE [-- ARG...]",
		Short: "Start Claude Code in a role, with nothing else loaded",
		Long: `Become Claude Code in the role's folder, without the user's or any local
settings. The ARGs go to Claude Code. A role that is out of sync is refused.`,
		Example: `  fleet run reviewer -- -p 'Review pull request 12'
  fleet run docs -- --worktree -p 'Update the guide'`,
		Args: func(cmd *cobra.Command, args []string) error {
			if dash := cmd.ArgsLenAtDash(); dash != 1 && (dash >= 0 || len(args) != 1) {
				return errors.New("name one role, and put the arguments for Claude Code after --")
			}
			return nil
		},
		ValidArgsFunction: a.completeRole,
		RunE: func(cmd *cobra.Command, args []string) error {
			return runRole(cmd.Context(), a, args[0], args[1:], asJSON)
		},
	}
	addClaudeFlag(cmd)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the launch as JSON, and do not make it")
	return cmd
}

func runRole(ctx context.Context, a *app, glob string, args []string, asJSON bool) error {
	f, role, err := a.openOne(glob)
	if err != nil {
		return err
	}
	launch, err := fleet.PrepareRun(ctx, f, role, args)
	if err != nil {
		return err
	}
	a.warn(launch.Warnings...)
	if asJSON {
		return a.printJSON(runJSON{role.Dir, launch.Command, launch.User.ConfigDir})
	}
	a.meter.clear()
	return launch.Exec(ctx)
}
