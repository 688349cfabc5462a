package cli

import (
	"cmp"
	"fmt"
	"text/tabwriter"
	"time"

	"github.com/fatih/color"
	"github.com/spf13/cobra"

	"fleet/internal/diag"
	"fleet/internal/fleet"
	"fleet/internal/policy/change"
	"fleet/internal/state"
)

func historyCommand(a *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "history [ROLE...]",
		Short: "List past syncs, or all that a role gained and lost",
		Long: fmt.Sprintf(`List the commands that changed a file, newest first. fleet keeps the last %d
in full, and as many stops and resumes. Of older entries, it keeps only each
role's files from before its first sync.

With ROLE, list each rule that the role gained or lost, with when it changed, who
changed it, why and at which commit. That record is kept for good. ROLE may be a
glob.`, state.Keep),
		Example: `  fleet history
  fleet history release`,
		ValidArgsFunction: a.completeRoles,
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return runRoleHistory(a, args, asJSON)
			}
			return runHistory(a, asJSON)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	addVerboseFlag(cmd)
	return cmd
}

func runHistory(a *app, asJSON bool) error {
	history, err := fleet.History(a.config())
	if err != nil {
		return err
	}
	a.warn(history.Warnings...)
	entries := history.Entries
	if asJSON {
		return a.printJSON(struct {
			Entries []state.Header `json:"entries"`
		}{entries})
	}
	if len(entries) == 0 {
		a.notef("The history in %s is empty.", history.StateDir)
		return nil
	}
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tWHEN\tWHO\tCOMMAND\tMANIFEST\tROLES")
	for _, e := range entries {
		roles := diag.Names(e.Roles)
		if e.Interrupted {
			e.Command += " (interrupted)"
		}
		if e.Originals > 0 {
			roles += " (holds bytes from before fleet)"
		}
		fmt.Fprint(table, sprintf("%d\t%s\t%s@%s\t%s\t%s\t%s\n",
			e.ID, e.Time.Format(time.RFC3339), e.User, e.Host, e.Command, cmp.Or(e.ManifestHash, "-"), roles))
	}
	return table.Flush()
}

func runRoleHistory(a *app, globs []string, asJSON bool) error {
	history, err := fleet.RoleHistory(a.config(), globs)
	a.warn(history.Warnings...)
	switch {
	case err != nil:
		return err
	case asJSON:
		return a.printJSON(history)
	case len(history.Entries) == 0:
		a.notef("Nothing is recorded.")
	}
	for _, e := range history.Entries {
		a.printf("%s  %s  %s by %s@%s, entry %d%s\n",
			a.paint(e.Role, color.Bold), logTime(e.Time), e.Command, e.User, e.Host, e.ID, commitText(e.Header))
		if e.Message != "" {
			a.printf("    %q\n", styled(e.Message))
		}
		printEvents(a, e.Events)
	}
	return nil
}

func printEvents(a *app, events []state.Event) {
	var lines []line
	for _, event := range events {
		c := change.Change{Op: event.Op, Kind: event.Kind, Value: event.Value, Drift: event.Drift}
		lines = append(lines, line{Change: c})
	}
	if !a.verbose() {
		lines = foldLock(lines)
	}
	kindWidth := len(change.Setting)
	for _, l := range lines {
		kindWidth = max(kindWidth, len(l.Kind))
	}
	for _, l := range lines {
		note := ""
		if l.Drift {
			note = "  (undid an edit by hand)"
		}
		head, rest := splitChange(l.Change)
		a.printf("    %s %-*s  %s%s\n", signs[l.Op], kindWidth, l.Kind, head, note)
		printBelowChange(a, kindWidth, rest)
	}
}

func commitText(h state.Header) string {
	const shortCommit = 12
	if h.Commit == "" {
		return ""
	}
	text := ", at commit " + h.Commit[:min(shortCommit, len(h.Commit))]
	if h.Dirty {
		text += " (dirty)"
	}
	return text
}
