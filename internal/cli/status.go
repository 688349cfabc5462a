package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"fleet/internal/diag"
	"fleet/internal/fleet"
)

func statusCommand(a *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "status [ROLE...]",
		Short: "Show how each role stands",
		Long: `Show a line for each role: whether it is in sync, stopped or retired, the agents
that fleet run started, its last refusal, the builds on which its present policy
passed fleet verify, and what its file lets commands reach. ROLE may be a glob.
Exits 1 if a role is out of sync or stopped.`,
		Example: `  fleet status
  fleet status coder --json`,
		ValidArgsFunction: a.completeRoles,
		RunE: func(cmd *cobra.Command, args []string) error {
			return runStatus(cmd.Context(), a, args, asJSON)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func runStatus(ctx context.Context, a *app, globs []string, asJSON bool) error {
	f, err := a.open(globs)
	if err != nil {
		return err
	}
	status, err := fleet.Status(ctx, f)
	if err != nil {
		return err
	}
	a.warn(status.Warnings...)
	if asJSON {
		err = a.printJSON(status)
	} else {
		err = printStatus(a, status)
	}
	if err == nil && !status.Fine() {
		return errFound
	}
	return err
}

func printStatus(a *app, status *fleet.StatusResult) error {
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ROLE\tSTATE\tAGENTS\tLAST REFUSAL\tVERIFIED\tCONFINED")
	for _, r := range status.Roles {
		lastRefusal := "-"
		if r.LastRefusal != nil {
			lastRefusal = logTime(*r.LastRefusal)
		}
		reach := "no"
		if r.Confined {
			reach = r.Reach.String()
		}
		verified := cmp.Or(strings.Join(r.Verified, ", "), "-")
		fmt.Fprint(table, sprintf("%s\t%s\t%d\t%s\t%s\t%s\n",
			r.Name, stateText(r), len(r.Agents), lastRefusal, verified, reach))
	}
	for _, r := range status.Removed {
		state := "not in the manifest for this host"
		if r.Open {
			state = "OPEN, and " + state
		}
		fmt.Fprint(table, sprintf("%s\t%s\t%d\t-\t-\t-\n", r.Name, state, len(r.Agents)))
	}
	return table.Flush()
}

// stateText fills a role's STATE column.
func stateText(r fleet.RoleStatus) string {
	state := "in sync"
	if !r.InSync {
		state = "OUT OF SYNC"
	}
	if r.OutdatedRuns > 0 {
		state += " (" + diag.Count(r.OutdatedRuns, "outdated run") + ")"
	}
	if r.Retired {
		state = "retired, " + state
	}
	if r.Stopped {
		state = "STOPPED, " + state
	}
	return state
}
