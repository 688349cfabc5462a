package cli

import (
	"context"
	"slices"

	"github.com/hashicorp/go-multierror"
	"github.com/spf13/cobra"

	"fleet/internal/diag"
	"fleet/internal/hookcmd"
	"fleet/internal/manifest"
	"fleet/internal/plan"
)

type syncFlags struct {
	writeFlags
	plan           string
	noWiden, force bool
}

func (a *app) syncCommand() *cobra.Command {
	var flags syncFlags
	cmd := &cobra.Command{
		Use:   "sync [ROLE...]",
		Short: "Write each role's settings, and lock it down",
		Long: `Write each role's settings file, with its rules, dontAsk mode and the deny hook.
Each file is replaced atomically, and its old bytes go into the history first.
A role that fails does not hold up the others. ROLE may be a glob.`,
		Example: `  fleet sync
  fleet sync --plan 3f9c1a07be52    # only what diff showed
  fleet sync --no-widen             # from cron`,
		ValidArgsFunction: a.completeRoles,
		RunE:              func(cmd *cobra.Command, args []string) error { return a.runSync(cmd.Context(), args, flags) },
	}
	cmd.Flags().StringVar(&flags.plan, "plan", "", "go ahead only if the plan is still the one with this `ID`")
	cmd.Flags().BoolVar(&flags.noWiden, "no-widen", false, "hold back every change that widens, and exit 1 if there was one")
	cmd.Flags().BoolVar(&flags.force, "force", false, "replace broken settings files, and go ahead without a working hook")
	flags.addTo(cmd)
	return cmd
}

func (a *app) runSync(ctx context.Context, globs []string, flags syncFlags) error {
	f, err := a.load(globs)
	if err != nil {
		return err
	}
	a.warnIfNoRoles(f)
	if !flags.noWiden {
		if err := a.tryHook(ctx, f, flags.force); err != nil {
			return err
		}
	}
	s, err := a.lock(ctx, f.state(), flags.writeFlags)
	if err != nil {
		return multierror.Append(err, notDone("synced", manifest.Names(f.roles)))
	}
	defer s.Close()
	if s.waited && f.manifest.Outdated() {
		// The sync that held the lock may have had the newer text, and this one would undo it.
		s.Close()
		return a.runSync(ctx, globs, flags)
	}

	sync := a.planSync(f, s.record)
	sync.Force, sync.NoWiden = flags.force, flags.noWiden
	p, err := sync.Plan(ctx)
	if err != nil {
		return err
	}
	// An empty ID is most likely a script's unset variable, and must not mean "any plan".
	if a.flags.Changed("plan") && flags.plan != p.ID {
		return diag.Errorf("the plan is no longer %q, so nothing was changed", flags.plan).
			Hintf("the manifest or a settings file changed; read fleet diff again, with the same roles and flags")
	}
	// To try a program is to run it, so that waits until it is known not to be held back.
	if flags.noWiden {
		if err := a.tryPlannedHooks(ctx, f, p, flags.force); err != nil {
			return err
		}
	}
	warnOfTrackedFiles(ctx, p, f.manifest.Source)

	j := job{p, "sync", f.manifest.Source, f.manifest.Hash, f.options.Host, "synced", "already in sync"}
	err = a.carryOut(ctx, s, j, flags.writeFlags)
	a.warnOfClosedFiles(p, f.options.Hook)
	if err == nil && flags.noWiden && (slices.ContainsFunc(p.Roles, heldBack) || slices.ContainsFunc(p.Left, plan.Left.Open)) {
		return errFound
	}
	return err
}

// tryPlannedHooks only warns of a program that stands in for options.hook, since its
// fault must hold up no new deny.
func (a *app) tryPlannedHooks(ctx context.Context, f *fleet, p *plan.Plan, force bool) error {
	for _, program := range p.Programs() {
		if program == f.options.Hook {
			if err := a.tryHook(ctx, f, force); err != nil {
				return err
			}
		} else if err := hookcmd.Try(ctx, program); err != nil {
			a.warn(diag.Errorf("%w; roles keep it while the new one is held back, so their refusals may go unlogged", err).
				Hintf("put it back, or read fleet diff and sync without --no-widen"))
		}
	}
	return nil
}

func (a *app) tryHook(ctx context.Context, f *fleet, force bool) error {
	err := hookcmd.Try(ctx, f.options.Hook)
	if err == nil || !force {
		return err
	}
	a.warn(diag.Errorf("%w; going ahead, and a missing hook's calls are refused but not logged", err))
	return nil
}
