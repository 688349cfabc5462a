package cli

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"fleet/internal/diag"
	"fleet/internal/fleet"
	"fleet/internal/state/runs"
)

func statusCommand(a *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "status [ROLE...]",
		Short: "Show how each role stands",
		Long: `Show a line for each role: whether it is in sync, stopped or retired, the agents
that fleet run started, how its last run ended, its last refusal, and the builds
on which its present policy passed fleet verify. It then lists the live runs, and
what the commands of each confined role can reach. ROLE may be a glob.

The exit code is 1 if a role is out of sync or stopped.`,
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
		printStatus(a, status)
	}
	if err == nil && !status.Fine() {
		return errFound
	}
	return err
}

func printStatus(a *app, status *fleet.StatusResult) {
	const roleColumn, stateColumn, verifiedColumn = 0, 1, 5
	roles := table{flexible: []int{roleColumn, stateColumn, verifiedColumn}}
	roles.add("ROLE", "STATE", "AGENTS", "LAST RUN", "LAST REFUSAL", "VERIFIED", "CONFINED")
	for _, r := range status.Roles {
		lastRefusal := "-"
		if r.LastRefusal != nil {
			lastRefusal = logTime(*r.LastRefusal)
		}
		confined := "no"
		if r.Confined {
			confined = "yes"
		}
		lastRun := cmp.Or(string(r.LastOutcome), "-")
		verified := cmp.Or(strings.Join(r.Verified, ", "), "-")
		roles.add(r.Name, stateText(r), strconv.Itoa(len(r.Agents)), lastRun, lastRefusal, verified, confined)
	}
	for _, r := range status.Removed {
		state := "not in the manifest for this host"
		if r.Open {
			state = "OPEN, and " + state
		}
		roles.add(r.Name, state, strconv.Itoa(len(r.Agents)), "-", "-", "-", "-")
	}
	roles.print(a)
	printLiveRuns(a, status)
	printReaches(a, status.Roles)
}

// printLiveRuns prints a table of the runs that are alive, or nothing if there are none.
func printLiveRuns(a *app, status *fleet.StatusResult) {
	const roleColumn, folderColumn = 1, 3
	live := table{flexible: []int{roleColumn, folderColumn}}
	live.add("LIVE RUN", "ROLE", "STARTED", "FOLDER")
	addRows := func(role string, agents []runs.Agent) {
		for _, agent := range agents {
			live.add(agent.ID, role, logTime(agent.Started), agent.Dir)
		}
	}
	for _, r := range status.Roles {
		addRows(r.Name, r.Agents)
	}
	for _, r := range status.Removed {
		addRows(r.Name, r.Agents)
	}
	if len(live.rows) > 1 {
		a.printf("\n")
		live.print(a)
	}
}

// printReaches says what the commands of each confined role can reach.
func printReaches(a *app, roles []fleet.RoleStatus) {
	gap := styled("\n")
	for _, r := range roles {
		if !r.Confined {
			continue
		}
		for _, text := range wrap("", sprintf("%s: %s", r.Name, r.Reach)) {
			a.printf("%s%s\n", gap, styled(text))
			gap = ""
		}
	}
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
	if r.StopUnfinished {
		state = "STOP UNFINISHED, " + state
	}
	if r.Stopped {
		state = "STOPPED, " + state
	}
	return state
}
