package cli

import (
	"context"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"fleet/internal/diag"
	"fleet/internal/fleet"
	"fleet/internal/hook/denylog"
	"fleet/internal/manifest"
)

type logFlags struct {
	from, since, run                string
	top                             int
	summary, follow, exitCode, json bool
}

func logCommand(a *app) *cobra.Command {
	var flags logFlags
	cmd := &cobra.Command{
		Use:   "log [ROLE...]",
		Short: "Show what was refused",
		Long: `Show the calls that were refused, oldest first. --summary counts them instead,
and offers the rules that fleet suggest would for each call; it never edits the
manifest. ROLE may be a glob, and may have left the manifest.`,
		Example: `  fleet log 'docs-*' --since 2h
  fleet log --summary --since 7d
  fleet log --follow --since 1m
  fleet log --from gathered          # the logs of other hosts
  fleet log --since 5m --exit-code   # from a monitor`,
		ValidArgsFunction: a.completeLogRoles,
		RunE: func(cmd *cobra.Command, args []string) error {
			return runLog(cmd.Context(), a, args, flags)
		},
	}
	cmd.Flags().StringVar(&flags.since, "since", "",
		"leave out what is older than `WHEN`: a duration such as 12h or 7d, or a date in UTC")
	cmd.Flags().StringVar(&flags.run, "run", "", "show only the refusals of the run `ID`")
	cmd.Flags().StringVar(&flags.from, "from", "", "read the .jsonl files below `PATH`, and not this host's logs")
	cmd.Flags().BoolVar(&flags.summary, "summary", false, "count each role's calls, and offer rules")
	cmd.Flags().IntVar(&flags.top, "top", 20, "list the `N` most frequent calls of each role in a summary; 0 lists all")
	cmd.Flags().BoolVar(&flags.follow, "follow", false, "go on to print refusals as they come")
	cmd.Flags().BoolVar(&flags.exitCode, "exit-code", false,
		"exit 1 if anything was refused, and 2 if the logs cannot show that nothing was")
	cmd.Flags().BoolVar(&flags.json, "json", false, "print JSON: one record a line, or in a summary one role a line")
	for _, other := range []string{"summary", "exit-code", "from"} {
		cmd.MarkFlagsMutuallyExclusive("follow", other)
	}
	return cmd
}

func runLog(ctx context.Context, a *app, globs []string, flags logFlags) error {
	topWithoutSummary := a.flags.Changed("top") && !flags.summary
	if flags.top < 0 || topWithoutSummary {
		return diag.Errorf("--top takes a number from 0 up, and goes with --summary").
			Hintf("write fleet log --summary --top 5")
	}
	since, err := parseSince(a, flags.since)
	if err != nil {
		return err
	}
	if flags.run == "" && a.flags.Changed("run") {
		return diag.Errorf("--run is empty").Hintf("give an ID that fleet runs lists, or leave the flag out")
	}
	filter := denylog.Filter{Roles: globs, Since: since, Run: flags.run}
	logs, err := openLogs(a, filter)
	if err != nil {
		return err
	}

	if flags.follow {
		return followRecords(ctx, a, logs, flags)
	}
	report := printRecords
	if flags.summary {
		report = printSummary
	}
	count, err := report(ctx, a, logs.Logs, flags)
	if a.stdout.Flush() != nil {
		return nil //nolint:nilerr // The error stays in the writer, and Main reports it.
	}
	a.warn(slices.Concat(logs.Warnings, logs.Gaps)...)
	if err == nil {
		err = logs.Err()
	}
	if err == nil && count == 0 {
		err = logs.RequireRun()
	}
	if err != nil {
		return err
	}
	return concludeLog(a, logs, filter, flags, count)
}

// concludeLog gives the exit code once count records were printed, and says so if there were none.
func concludeLog(a *app, logs *fleet.Logs, filter denylog.Filter, flags logFlags, count int) error {
	switch {
	case count > 0 && flags.exitCode:
		return errFound
	case flags.exitCode:
		return logs.RequireWhole()
	case count > 0 || flags.json:
		return nil
	case filter.Run != "":
		a.notef("No refusals of that run were found in %s.", logs.Path)
	case filter.Since.IsZero():
		a.notef("No refusals in %s.", logs.Path)
	default:
		a.notef("No refusals in %s since %s.", logs.Path, logTime(filter.Since))
	}
	return nil
}

// parseSince reads the value of --since. It returns the zero time if the flag was not given.
func parseSince(a *app, text string) (time.Time, error) {
	if !a.flags.Changed("since") {
		return time.Time{}, nil
	}
	return denylog.ParseSince(text, time.Now())
}

func openLogs(a *app, filter denylog.Filter) (*fleet.Logs, error) {
	from, _ := a.flags.GetString("from")
	if from == "" && a.flags.Changed("from") {
		return nil, diag.Errorf("--from is empty").
			Hintf("name a folder of logs, or leave the flag out to read this host's")
	}
	return fleet.OpenLogs(a.config(), from, filter)
}

// completeLogRoles offers the manifest's roles, and those that only have a log.
func (a *app) completeLogRoles(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
	names, directive := a.completeRoles(cmd, args, prefix)
	if logs, err := openLogs(a, denylog.Filter{}); err == nil {
		logged := slices.DeleteFunc(logs.Roles(), func(name string) bool { return !manifest.ValidName(name) })
		names = append(names, completions(logged, args, prefix)...)
	}
	slices.Sort(names)
	return slices.Compact(names), directive
}
