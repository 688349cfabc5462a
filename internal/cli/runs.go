package cli

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"fleet/internal/fleet"
	"fleet/internal/state/runs"
)

type runsFlags struct {
	since, run string
	json       bool
}

func runsCommand(a *app) *cobra.Command {
	var flags runsFlags
	cmd := &cobra.Command{
		Use:   "runs [ROLE...]",
		Short: "List runs, with how each ended and what it cost",
		Long: `List what fleet run started, newest first: each run's outcome, time, cost, calls
and refusals. --run shows one run, with its calls in order and the path of its
transcript. ROLE may be a glob, and may have left the manifest.`,
		Example: `  fleet runs
  fleet runs 'docs-*' --since 2h --json
  fleet runs --run ID`,
		ValidArgsFunction: a.completeLogRoles,
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("run") {
				return showOneRun(cmd.Context(), a, args, flags)
			}
			return listRuns(cmd.Context(), a, args, flags)
		},
	}
	cmd.Flags().StringVar(&flags.since, "since", "",
		"leave out what ended before `WHEN`: a duration such as 12h or 7d, or a date in UTC")
	cmd.Flags().StringVar(&flags.run, "run", "", "show the run `ID`, with its calls")
	cmd.Flags().BoolVar(&flags.json, "json", false, "print JSON")
	cmd.MarkFlagsMutuallyExclusive("run", "since")
	return cmd
}

func listRuns(ctx context.Context, a *app, globs []string, flags runsFlags) error {
	since, err := parseSince(a, flags.since)
	if err != nil {
		return err
	}
	list, err := fleet.ListRuns(ctx, a.config(), globs, since)
	if err != nil {
		return err
	}
	switch {
	case flags.json:
		err = a.printJSON(list)
	case len(list.Runs) > 0:
		err = printRuns(a, list.Runs)
	case len(list.Failures) > 0:
	case since.IsZero():
		a.notef("No runs.")
	default:
		a.notef("No runs since %s.", logTime(since))
	}
	if err != nil {
		return err
	}
	return list.Failures.Err()
}

func printRuns(a *app, records []runs.Record) error {
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "RUN\tROLE\tSTARTED\tTIME\tOUTCOME\tCOST\tCALLS\tREFUSED")
	for _, r := range records {
		fmt.Fprint(table, sprintf("%s\t%s\t%s\t%s\t%s\t%s\t%d\t%d\n",
			r.ID, r.Role, logTime(r.Started), runTimeText(r), r.Outcome, costText(r.CostUSD), r.Calls, r.Refusals))
	}
	return table.Flush()
}

// runTimeText says how long a run took, or has taken so far.
func runTimeText(r runs.Record) string {
	end := r.LastSeen()
	if r.Outcome == runs.Running {
		end = time.Now()
	} else if r.Ended == nil {
		return "-"
	}
	// The clock may have stepped back.
	return max(end.Sub(r.Started), 0).Round(time.Second).String()
}

// costText writes a cost in dollars. One that is below a cent does not look like none.
func costText(usd *float64) string {
	const cent = 0.01
	switch {
	case usd == nil:
		return "-"
	case *usd > 0 && *usd < cent:
		return "<$0.01"
	}
	return fmt.Sprintf("$%.2f", *usd)
}

func showOneRun(ctx context.Context, a *app, globs []string, flags runsFlags) error {
	detail, err := fleet.ShowRun(ctx, a.config(), globs, flags.run)
	if err != nil {
		return err
	}
	a.warn(detail.Warnings...)
	if flags.json {
		return a.printJSON(struct {
			Runs  []runs.Record   `json:"runs"`
			Calls []fleet.RunCall `json:"calls"`
		}{Runs: []runs.Record{detail.Record}, Calls: detail.Calls})
	}
	printRunRecord(a, detail.Record)
	if len(detail.Calls) == 0 {
		return nil
	}
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nTIME\tVERDICT\tREASON\tCALL")
	for _, call := range detail.Calls {
		text := callText(call.Tool, call.Input, call.Truncated)
		fmt.Fprint(table, sprintf("%s\t%s\t%s\t%s\n", logTime(call.Time), call.Verdict, cmp.Or(call.Reason, "-"), text))
	}
	return table.Flush()
}

func printRunRecord(a *app, r runs.Record) {
	field := func(name, value string) { a.printf("%-10s  %s\n", name, cmp.Or(value, "-")) }
	outcome := string(r.Outcome)
	if r.ExitCode != nil {
		outcome += ", exit " + strconv.Itoa(*r.ExitCode)
	}
	field("run", r.ID)
	field("role", r.Role)
	field("folder", r.Dir)
	field("build", r.Build)
	field("started", logTime(r.Started))
	field("time", runTimeText(r))
	field("outcome", outcome)
	if r.Reason != "" {
		field("reason", r.Reason)
	}
	field("cost", costText(r.CostUSD))
	field("calls", strconv.Itoa(r.Calls))
	field("refusals", strconv.Itoa(r.Refusals))
	if len(r.Actions) > 0 {
		field("actions", actionsText(r.Actions))
	}
	field("transcript", r.Transcript)
}

// actionsText lists a run's calls of actions in order.
func actionsText(calls []runs.Action) string {
	var texts []string
	for _, call := range calls {
		if call.OK {
			texts = append(texts, call.Name+" (ok)")
		} else {
			texts = append(texts, call.Name+" (not ok)")
		}
	}
	return strings.Join(texts, ", ")
}
