package cli

import (
	"cmp"
	"fmt"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"fleet/internal/diag"
	"fleet/internal/fleet"
	"fleet/internal/state"
)

func historyCommand(a *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "history",
		Short: "List past syncs",
		Long: fmt.Sprintf(`List the syncs and rollbacks that changed a file, newest first. The last %d are
kept whole; of older ones, each role's bytes from before fleet.`, state.Keep),
		Example: "  fleet history",
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return runHistory(a, asJSON) },
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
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
