package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"fleet/internal/diag"
	"fleet/internal/fleet"
	"fleet/internal/system/supervise"
)

// runJSON is the launch that run would make. Programs rely on every field.
type runJSON struct {
	Dir       string   `json:"dir"`
	Command   []string `json:"command"`
	ConfigDir string   `json:"config_dir"`
}

func runCommand(a *app) *cobra.Command {
	var options fleet.RunOptions
	cmd := &cobra.Command{
		Use:   "run ROLE [-- ARG...]",
		Short: "Start Claude Code in a role, with nothing else loaded",
		Long: `Start Claude Code in the role's folder, without the user's or any local
settings. The ARGs go to Claude Code. A role that is stopped, or whose file allows
more than the manifest does, is refused.

With --dir the role starts in any folder, and nothing in that folder's .claude,
.mcp.json or CLAUDE.md loads.

The exit code is that of Claude Code, or 4 if fleet ended the run: for a limit, a
stop or a revocation.`,
		Example: `  fleet run reviewer -- -p 'Review pull request 12'
  fleet run coder --dir ./clone --fail-on-refusal -- -p 'Fix the tests'`,
		Args: func(cmd *cobra.Command, args []string) error {
			beforeDash := cmd.ArgsLenAtDash()
			if beforeDash < 0 {
				beforeDash = len(args)
			}
			if beforeDash != 1 {
				return errors.New("name one role, and put the arguments for Claude Code after --")
			}
			return nil
		},
		ValidArgsFunction: a.completeRole,
		RunE: func(cmd *cobra.Command, args []string) error {
			options.Args = args[1:]
			return runRole(cmd.Context(), a, args[0], options)
		},
	}
	cmd.SetFlagErrorFunc(runFlagError)
	addClaudeFlag(cmd)
	addDirFlag(cmd, &options.Dir)
	addPassFlag(cmd, &options.PassFlags)
	addVarFlag(cmd, &options.Vars)
	cmd.Flags().BoolVar(&options.DropOverrides, "drop-overrides", false,
		"leave out, with a warning, the arguments that would override the policy")
	cmd.Flags().BoolVar(&options.CountRefusals, "fail-on-refusal", false,
		"exit 3 if Claude Code exits 0 and a call of this run was refused")
	cmd.Flags().BoolVar(&options.DryRun, "json", false, "print the launch as JSON, and do not make it")
	return cmd
}

// runFlagError takes a flag that run does not have to be meant for Claude Code.
func runFlagError(cmd *cobra.Command, err error) error {
	if _, isUnknown := errors.AsType[*pflag.NotExistError](err); isUnknown {
		return diag.Errorf("%w", err).
			Hintf("put Claude Code's flags after --, as in fleet run ROLE -- -p TEXT; fleet run --help lists fleet's")
	}
	return usageError(cmd, err)
}

func addPassFlag(cmd *cobra.Command, names *[]string) {
	cmd.Flags().StringSliceVar(names, "pass-flag", nil,
		"let this `flag` through to Claude Code: --mcp-config, say, or one that fleet does not know")
}

func addVarFlag(cmd *cobra.Command, assignments *[]string) {
	cmd.Flags().StringArrayVar(assignments, "var", nil,
		"set `NAME=VALUE` for the run's actions; the role must have NAME under vars")
}

func runRole(ctx context.Context, a *app, glob string, options fleet.RunOptions) error {
	f, role, err := a.openOneWith(a.config().ReadingAhead(), glob)
	if err != nil {
		return err
	}
	options.Warn = func(problem *diag.Problem) { a.warn(problem) }
	run, err := fleet.PrepareRun(ctx, f, role, options)
	if err != nil {
		return err
	}
	a.warn(run.Warnings...)
	a.meter.clear()
	if options.DryRun {
		return printLaunch(a, run)
	}
	name := role.Name
	outcome, err := run.Start(ctx)
	switch {
	case err != nil:
		return err
	case outcome.Ended != nil:
		a.notef("fleet ended this run of %s (%s): %s", name, outcome.Ended.Outcome, outcome.Ended.Reason)
	case outcome.Refusals > 0:
		a.notef("This run was refused %s; fleet log %s lists them.", diag.Count(outcome.Refusals, "call"), name)
	case outcome.Signal != 0:
		supervise.DieBy(outcome.Signal)
	}
	return exitCode(outcome.ExitCode)
}

func printLaunch(a *app, run *fleet.Run) error {
	command, err := run.Command()
	if err != nil {
		return err
	}
	return a.printJSON(runJSON{Dir: run.Dir, Command: command, ConfigDir: run.User.ConfigDir})
}
