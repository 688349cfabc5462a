package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"fleet/internal/diag"
	"fleet/internal/fleet"
	"fleet/internal/plan"
)

// The values of --format.
const (
	textFormat     = "text"
	markdownFormat = "markdown"
)

var diffFormats = []string{textFormat, markdownFormat}

type diffFlags struct {
	callFlags
	base, format                         string
	replay, patch, exitCode, force, json bool
}

func diffCommand(a *app) *cobra.Command {
	var flags diffFlags
	cmd := &cobra.Command{
		Use:   "diff [ROLE...]",
		Short: "Show what sync would change",
		Long: `Show what sync would change, and write nothing. A change that lets a role do
more is marked WIDENS, and comes first. fleet's own lock is shown as one line,
and -v lists its parts. ROLE may be a glob.`,
		Example: `  fleet diff
  fleet diff 'docs-*' --patch
  fleet diff --base main
  fleet diff --base main --format markdown
  fleet diff --replay --since 7d`,
		ValidArgsFunction: a.completeRoles,
		RunE: func(cmd *cobra.Command, args []string) error {
			return runDiff(cmd.Context(), a, args, flags)
		},
	}
	cmd.Flags().StringVar(&flags.base, "base", "",
		"compare with a git revision or an older manifest, `REV`, for all hosts, and read no role")
	cmd.Flags().String("staged", "", "read the manifest's other files from `DIR`, where a rollout has put the new ones")
	cmd.Flags().StringVar(&flags.format, "format", textFormat,
		"print in this `FORMAT`: text, or markdown for a comment on a pull request")
	cmd.Flags().BoolVar(&flags.patch, "patch", false, "print a unified diff of the files, values under env included")
	cmd.Flags().BoolVar(&flags.exitCode, "exit-code", false, "exit 1 if anything would change")
	cmd.Flags().BoolVar(&flags.force, "force", false, "show what sync --force would do")
	cmd.Flags().BoolVar(&flags.json, "json", false, "print JSON")
	cmd.Flags().BoolVar(&flags.replay, "replay", false,
		"list the recorded calls that the change would newly allow or refuse")
	flags.addTo(cmd)
	addVerboseFlag(cmd)
	cmd.MarkFlagsMutuallyExclusive("patch", "json")
	cmd.MarkFlagsMutuallyExclusive("patch", "replay")
	for _, other := range []string{"json", "patch", "replay"} {
		cmd.MarkFlagsMutuallyExclusive("format", other)
	}
	completeFormats := cobra.FixedCompletions(diffFormats, cobra.ShellCompDirectiveNoFileComp)
	_ = cmd.RegisterFlagCompletionFunc("format", completeFormats) // It fails only for a flag that does not exist.
	return cmd
}

func runDiff(ctx context.Context, a *app, globs []string, flags diffFlags) error {
	if !slices.Contains(diffFormats, flags.format) {
		return diag.Errorf("--format %q is not known", flags.format).Hintf("choose text or markdown, or use --json")
	}
	f, p, err := compare(ctx, a, globs, flags)
	if err != nil {
		return err
	}
	replays, err := replay(ctx, a, f, p, flags)
	if err != nil {
		return err
	}
	src := f.Manifest.Source
	words := outcomeWords{changed: "to change", unchanged: "in sync"}
	if flags.base != "" {
		words.unchanged = "unchanged"
	}
	a.warn(p.Warnings...)
	summary := planSummary(p, words)
	if p.Writes() && p.ID != "" {
		summary += " Plan " + p.ID
	}
	switch {
	case flags.json:
		err = printPlanJSON(a, p, 0, replays)
	case flags.format == markdownFormat:
		printPlanMarkdown(a, p, src, summary)
	case flags.patch:
		printPatch(a, p, src)
		for _, removed := range p.Removed {
			a.notef("%s", removedNotice(a, removed, src))
		}
		a.notef("%s", summary)
	default:
		printChanges(a, p, src)
		printReplays(a, p, replays)
		a.printf("%s\n", summary)
	}
	if err != nil {
		return err
	}
	if err := p.Err(); err != nil {
		return err
	}
	if flags.exitCode && p.Differs() {
		return errFound
	}
	return nil
}

// compare returns the plan against the disk or, with --base, against the older manifest.
func compare(ctx context.Context, a *app, globs []string, flags diffFlags) (*fleet.Fleet, *plan.Plan, error) {
	if a.flags.Changed("base") {
		f, err := a.open(nil)
		if err != nil {
			return nil, nil, err
		}
		p, err := fleet.DiffBase(ctx, f, flags.base, globs)
		return f, p, err
	}
	f, err := a.open(globs)
	if err != nil {
		return nil, nil, err
	}
	p, err := fleet.Diff(ctx, f, flags.force)
	return f, p, err
}
