package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"fleet/internal/diag"
	"fleet/internal/manifest"
	"fleet/internal/plan"
)

type forgetFlags struct {
	writeFlags
	unlock bool
}

func (a *app) forgetCommand() *cobra.Command {
	var flags forgetFlags
	cmd := &cobra.Command{
		Use:   "forget ROLE...",
		Short: "Stop reporting a role that left the manifest",
		Long: `Stop reporting a role that left the manifest. Its file stays locked, unless
--unlock takes fleet's keys out of it. ROLE may be a glob.`,
		Example: `  fleet forget triage
  fleet forget triage --unlock`,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: a.completeDeparted,
		RunE:              func(cmd *cobra.Command, args []string) error { return a.runForget(cmd.Context(), args, flags) },
	}
	cmd.Flags().BoolVar(&flags.unlock, "unlock", false, "take the rules, the mode and the hook out of the role's file")
	flags.addTo(cmd)
	return cmd
}

func (a *app) runForget(ctx context.Context, globs []string, flags forgetFlags) error {
	f, err := a.load(nil)
	if err != nil {
		return err
	}
	s, err := a.lock(ctx, f.state(), flags.writeFlags)
	if err != nil {
		return err
	}
	defer s.Close()
	left, err := selectDeparted(f, plan.Departed(s.record, f.manifest, f.options.Host), globs)
	if err != nil {
		return err
	}
	j := job{plan.Forget(left, s.record, flags.unlock), "forget", f.manifest.Source, f.manifest.Hash, f.options.Host, "unlocked", "forgotten and left as it is"}
	return a.carryOut(ctx, s, j, flags.writeFlags)
}

func selectDeparted(f *fleet, departed []plan.Left, globs []string) ([]plan.Left, error) {
	var problems diag.List
	for _, glob := range globs {
		matches := func(name string) bool { return manifest.Matches([]string{glob}, name) }
		switch {
		case slices.ContainsFunc(namesOf(departed), matches):
		case slices.ContainsFunc(manifest.Names(f.roles), matches):
			problems.Add(diag.Pos{File: f.manifest.Name}, "%s is still in the manifest", glob).
				Hintf("remove it first, or set retired: true to keep it locked with nothing allowed")
		default:
			problems.Add(diag.Pos{}, "no role that left the manifest matches %q", glob).Hintf("fleet diff lists them")
		}
	}
	return slices.DeleteFunc(departed, func(t plan.Left) bool { return !manifest.Matches(globs, t.Role) }), problems.Err()
}

func namesOf(left []plan.Left) []string {
	names := make([]string, len(left))
	for i, t := range left {
		names[i] = t.Role
	}
	return names
}

func (a *app) completeDeparted(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
	a.flags = cmd.Flags()
	if f, err := a.loadQuietly(nil); err == nil {
		if record, err := f.state().ReadRecord(); err == nil {
			return namesOf(plan.Departed(record, f.manifest, f.options.Host)), cobra.ShellCompDirectiveNoFileComp
		}
	}
	return nil, cobra.ShellCompDirectiveNoFileComp
}
