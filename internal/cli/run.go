package cli

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"fleet/internal/diag"
	"fleet/internal/fleet"
)

// runJSON is the launch that run would make. Programs rely on every field.
type runJSON struct {
	Dir       string   `json:"dir"`
	Command   []string `json:"command"`
	ConfigDir string   `json:"config_dir"`
}

type runFlags struct {
	fleet.RunOptions
	failOnRefusal bool
}

func runCommand(a *app) *cobra.Command {
	var flags runFlags
	cmd := &cobra.Command{
		Use:   "run ROLE [-- ARG...]",
		Short: "Start Claude Code in a role, with nothing else loaded",
		Long: `Become Claude Code in the role's folder, without the user's or any local
settings. The ARGs go to Claude Code. A role that is stopped, or whose file allows
more than the manifest does, is refused.

With --dir the role starts in any folder, and nothing in that folder's .claude,
.mcp.json or CLAUDE.md loads.`,
		Example: `  fleet run reviewer -- -p 'Review pull request 12'
  fleet run coder --dir ./clone --fail-on-refusal -- -p 'Fix the tests'`,
		Args: func(cmd *cobra.Command, args []string) error {
			if dash := cmd.ArgsLenAtDash(); dash != 1 && (dash >= 0 || len(args) != 1) {
				return errors.New("name one role, and put the arguments for Claude Code after --")
			}
			return nil
		},
		ValidArgsFunction: a.completeRole,
		RunE: func(cmd *cobra.Command, args []string) error {
			flags.Args = args[1:]
			return runRole(cmd.Context(), a, args[0], flags)
		},
	}
	addClaudeFlag(cmd)
	addDirFlag(cmd, &flags.Dir)
	addPassFlag(cmd, &flags.PassFlags)
	cmd.Flags().BoolVar(&flags.DropOverrides, "drop-overrides", false, "leave out, with a warning, the arguments that would override the policy")
	cmd.Flags().BoolVar(&flags.failOnRefusal, "fail-on-refusal", false, "exit 3 if Claude Code exits 0 and a call of this run was refused")
	cmd.Flags().BoolVar(&flags.DryRun, "json", false, "print the launch as JSON, and do not make it")
	return cmd
}

func addPassFlag(cmd *cobra.Command, names *[]string) {
	cmd.Flags().StringSliceVar(names, "pass-flag", nil,
		"let this `flag` through to Claude Code: --mcp-config, say, or one that fleet does not know")
}

func runRole(ctx context.Context, a *app, glob string, flags runFlags) error {
	f, role, err := a.openOne(glob)
	if err != nil {
		return err
	}
	flags.Warn = func(problem *diag.Problem) { a.warn(problem) }
	launch, err := fleet.PrepareRun(ctx, f, role, flags.RunOptions)
	if err == nil && !flags.DryRun {
		err = launch.Register()
	}
	if err != nil {
		return err
	}
	a.warn(launch.Warnings...)
	a.meter.clear()
	switch {
	case flags.DryRun:
		command, err := launch.Command()
		return cmp.Or(err, a.printJSON(runJSON{launch.Dir, command, launch.User.ConfigDir}))
	case !flags.failOnRefusal && !launch.Relays():
		return launch.Exec(ctx)
	}
	code, refused, err := launch.Wait(ctx, flags.failOnRefusal)
	if refused > 0 {
		a.notef("This run was refused %s; fleet log %s lists them.", diag.Count(refused, "call"), role.Name)
		code = exitRefused
	}
	if err == nil && code != exitFine {
		return exitCode(code)
	}
	return err
}
