package cli

import (
	"context"
	"errors"
	"os"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"fleet/internal/claude"
	"fleet/internal/diag"
	"fleet/internal/plan"
	"fleet/internal/policy"
)

// runJSON is the launch that run would make. Programs rely on every field.
type runJSON struct {
	Dir       string   `json:"dir"`
	Command   []string `json:"command"`
	ConfigDir string   `json:"config_dir"`
}

func (a *app) runCommand() *cobra.Command {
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
			return a.runRole(cmd.Context(), args[0], args[1:], asJSON)
		},
	}
	addClaudeFlag(cmd)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the launch as JSON, and do not make it")
	return cmd
}

func (a *app) runRole(ctx context.Context, glob string, args []string, asJSON bool) error {
	f, role, err := a.loadOne(glob)
	if err != nil {
		return err
	}
	if err := a.requireInSync(ctx, f, role); err != nil {
		return err
	}
	path, err := claude.Find(f.options.Claude)
	if err != nil {
		return err
	}
	launch, err := prepareLaunch(ctx, f, role, path, args)
	if err != nil {
		return err
	}
	if args, err = launch.Arguments(); err != nil {
		return err
	}
	a.warnOfLaunch(f, launch)
	command := append([]string{path}, args...)
	if asJSON {
		return a.printJSON(runJSON{role.Dir, command, launch.User.ConfigDir})
	}
	// A signal that fleet has caught would otherwise be lost with it.
	if err := errors.Join(context.Cause(ctx), os.Chdir(role.Dir)); err != nil {
		return err
	}
	a.meter.clear()
	err = syscall.Exec(path, command, launch.Environment(os.Environ()))
	problem := diag.Errorf("cannot start %s: %w", path, err)
	if errors.Is(err, syscall.E2BIG) && !launch.Trusted {
		return problem.Hintf("run fleet trust %s, so that its rules need not go on the command line", role.Name)
	}
	return problem
}

func (a *app) requireInSync(ctx context.Context, f *fleet, role *policy.Role) error {
	if role.Retired {
		return diag.At(role.Pos, "%s is retired, so it was not started", role.Name).Hintf("take out retired: true, and run fleet sync")
	}
	p, err := a.diff(ctx, f, false)
	if err != nil {
		return err
	}
	if p.Err() == nil && p.Roles[0].Writes() {
		return diag.Errorf("%s is out of sync, so it was not started", role.Name).Hintf("read fleet diff %s, then run fleet sync %[1]s", role.Name)
	}
	return p.Err()
}

func prepareLaunch(ctx context.Context, f *fleet, role *policy.Role, path string, args []string) (launch claude.Launch, err error) {
	launch = claude.Launch{Role: role, Hook: plan.HookOf(role, f.options), Args: args}
	if launch.User, err = claude.UserOf(role); err != nil {
		return launch, err
	}
	if !launch.User.IsSelf() {
		return launch, diag.Errorf("%s runs as another user (uid %d), so it was not started", role.Name, launch.User.UID).
			Hintf("run fleet as that user, with sudo -u or a unit's User=, or set the role's user")
	}
	// If the state cannot be read, the role's own rules are passed on, which is harmless.
	state, _ := launch.User.ReadState()
	launch.Trusted = state.Trusts(role.Dir)
	launch.Version, err = claude.Version(ctx, path)
	return launch, err
}

func (a *app) warnOfLaunch(f *fleet, launch claude.Launch) {
	name := launch.Role.Name
	switch verified := f.state().Verified().Builds(launch.Role.Dir); {
	case slices.Contains(verified, launch.Version):
	case len(verified) == 0:
		a.warn(diag.Errorf("%s has not passed fleet verify on Claude Code %s", name, launch.Version).Hintf("run fleet verify %s", name))
	default:
		a.warn(diag.Errorf("this is Claude Code %s, and %s last passed fleet verify on %s", launch.Version, name, verified[len(verified)-1]).Hintf("run fleet verify %s", name))
	}
	if !launch.Trusted && !launch.Headless() {
		a.warn(diag.Errorf("the folder of %s is not trusted, so an interactive start may wait at a dialog", name).Hintf("run fleet trust %s, or pass -p", name))
	}
}
