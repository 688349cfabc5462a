package cli

import (
	"cmp"
	"context"
	"os/exec"
	"slices"

	"github.com/spf13/cobra"

	"fleet/internal/diag"
	"fleet/internal/hookcmd"
	"fleet/internal/manifest"
	"fleet/internal/plan"
)

type diffFlags struct {
	base                         string
	patch, exitCode, force, json bool
}

func (a *app) diffCommand() *cobra.Command {
	var flags diffFlags
	cmd := &cobra.Command{
		Use:   "diff [ROLE...]",
		Short: "Show what sync would change",
		Long: `Show what sync would change, and write nothing. A change that lets a role do
more is marked WIDENS. ROLE may be a glob.`,
		Example: `  fleet diff
  fleet diff 'docs-*' --patch
  fleet diff --base <(git show main:manifest.yaml)`,
		ValidArgsFunction: a.completeRoles,
		RunE:              func(cmd *cobra.Command, args []string) error { return a.runDiff(cmd.Context(), args, flags) },
	}
	cmd.Flags().StringVar(&flags.base, "base", "", "compare with the older manifest `FILE`, for all hosts, and read no role")
	cmd.Flags().BoolVar(&flags.patch, "patch", false, "print a unified diff of the files, values under env included")
	cmd.Flags().BoolVar(&flags.exitCode, "exit-code", false, "exit 1 if anything would change")
	cmd.Flags().BoolVar(&flags.force, "force", false, "show what sync --force would do")
	cmd.Flags().BoolVar(&flags.json, "json", false, "print JSON")
	cmd.MarkFlagsMutuallyExclusive("patch", "json")
	return cmd
}

func (a *app) runDiff(ctx context.Context, globs []string, flags diffFlags) error {
	compare, rest := a.diffDisk, "in sync"
	if a.flags.Changed("base") {
		compare, rest = a.diffBase, "unchanged"
	}
	p, src, err := compare(ctx, globs, flags)
	if err != nil {
		return err
	}
	a.warn(p.Warnings...)
	changing := slices.ContainsFunc(p.Roles, (*plan.Role).Writes)
	summary := tally(p, "to change", rest)
	if changing && p.ID != "" {
		summary += " Plan " + p.ID
	}
	switch {
	case flags.json:
		err = a.printPlanJSON(p, 0)
	case flags.patch:
		a.printPatch(p, src)
		for _, left := range p.Left {
			a.notef("%s", a.leftNotice(left, src))
		}
		a.notef("%s", summary)
	default:
		a.printChanges(p, src)
		a.printf("%s\n", summary)
	}
	found := changing || slices.ContainsFunc(p.Left, plan.Left.Open) || flags.base != "" && len(p.Left) > 0
	if err = cmp.Or(err, p.Err()); err == nil && flags.exitCode && found {
		return errFound
	}
	return err
}

func (a *app) diffDisk(ctx context.Context, globs []string, flags diffFlags) (*plan.Plan, manifest.Source, error) {
	f, err := a.load(globs)
	if err != nil {
		return nil, manifest.Source{}, err
	}
	// Diff runs no program, so that it is safe on a manifest that nobody has reviewed.
	if _, err := exec.LookPath(f.options.Hook); err != nil {
		a.warn(diag.Errorf("the hook %s is missing or not executable, so sync will refuse", f.options.Hook).Hintf(hookcmd.InstallHint))
	}
	a.warnIfNoRoles(f)
	p, err := a.diff(ctx, f, flags.force)
	return p, f.manifest.Source, err
}

func (a *app) diffBase(_ context.Context, globs []string, flags diffFlags) (*plan.Plan, manifest.Source, error) {
	f, err := a.load(nil)
	if err != nil {
		return nil, manifest.Source{}, err
	}
	src := f.manifest.Source
	if flags.base == "" {
		return nil, src, diag.Errorf("--base is empty").Hintf("name the older manifest")
	}
	// The old text is usually a temporary file, but its paths started from the same folder.
	base, err := manifest.Source{Name: flags.base, Dir: src.Dir}.Load()
	if err != nil {
		return nil, src, err
	}
	names := manifest.Names(slices.Concat(f.manifest.Roles, base.Roles))
	if err := src.RequireMatches(globs, names); err != nil {
		return nil, src, err
	}
	return plan.Between(base, f.manifest, globs), src, nil
}

// warnIfNoRoles catches a misspelt host, which would otherwise look like a fleet in sync.
func (a *app) warnIfNoRoles(f *fleet) {
	if len(f.roles) == 0 && len(f.manifest.Roles) > 0 {
		a.warn(diag.Errorf("no role is for the host %q", f.options.Host).Hintf("--host NAME acts as another host"))
	}
}
