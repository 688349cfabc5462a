package fleet

import (
	"context"
	"errors"
	"os"
	"slices"
	"syscall"

	"fleet/internal/claude"
	"fleet/internal/diag"
	"fleet/internal/plan"
	"fleet/internal/policy"
)

// Launch is a start of Claude Code in a role, ready to be made.
type Launch struct {
	claude.Launch
	// Command is the program and its arguments.
	Command  []string
	Warnings diag.List
}

// PrepareRun works out how to start Claude Code in role, with args. It refuses a
// role that is out of sync.
func PrepareRun(ctx context.Context, f *Fleet, role *policy.Role, args []string) (*Launch, error) {
	if err := requireInSync(ctx, f, role); err != nil {
		return nil, err
	}
	path, err := claude.Find(f.Options.Claude)
	if err != nil {
		return nil, err
	}
	launch, err := prepareLaunch(ctx, f, role, path, args)
	if err != nil {
		return nil, err
	}
	if args, err = launch.Arguments(); err != nil {
		return nil, err
	}
	return &Launch{Launch: launch, Command: append([]string{path}, args...), Warnings: launchWarnings(f, launch)}, nil
}

// Exec replaces this process with Claude Code. It returns only if that fails.
func (l *Launch) Exec(ctx context.Context) error {
	// A signal that fleet has caught would otherwise be lost with it.
	if err := errors.Join(context.Cause(ctx), os.Chdir(l.Role.Dir)); err != nil {
		return err
	}
	err := syscall.Exec(l.Command[0], l.Command, l.Environment(os.Environ()))
	problem := diag.Errorf("cannot start %s: %w", l.Command[0], err)
	if errors.Is(err, syscall.E2BIG) && !l.Trusted {
		return problem.Hintf("run fleet trust %s, so that its rules need not go on the command line", l.Role.Name)
	}
	return problem
}

func requireInSync(ctx context.Context, f *Fleet, role *policy.Role) error {
	if role.Retired {
		return diag.At(role.Pos, "%s is retired, so it was not started", role.Name).Hintf("take out retired: true, and run fleet sync")
	}
	p, err := currentPlan(ctx, f)
	if err != nil {
		return err
	}
	if p.Err() == nil && p.Roles[0].Writes() {
		return diag.Errorf("%s is out of sync, so it was not started", role.Name).Hintf("read fleet diff %s, then run fleet sync %[1]s", role.Name)
	}
	return p.Err()
}

func prepareLaunch(ctx context.Context, f *Fleet, role *policy.Role, path string, args []string) (launch claude.Launch, err error) {
	launch = claude.Launch{Role: role, Hook: plan.HookOf(role, f.Options), Args: args}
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

func launchWarnings(f *Fleet, launch claude.Launch) diag.List {
	var warnings diag.List
	name := launch.Role.Name
	switch verified := f.State().Verified().Builds(launch.Role.Dir); {
	case slices.Contains(verified, launch.Version):
	case len(verified) == 0:
		warnings.Add(diag.Pos{}, "%s has not passed fleet verify on Claude Code %s", name, launch.Version).Hintf("run fleet verify %s", name)
	default:
		warnings.Add(diag.Pos{}, "this is Claude Code %s, and %s last passed fleet verify on %s", launch.Version, name, verified[len(verified)-1]).
			Hintf("run fleet verify %s", name)
	}
	if !launch.Trusted && !launch.Headless() {
		warnings.Add(diag.Pos{}, "the folder of %s is not trusted, so an interactive start may wait at a dialog", name).
			Hintf("run fleet trust %s, or pass -p", name)
	}
	return warnings
}
