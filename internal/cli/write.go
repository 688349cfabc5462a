package cli

import (
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"fleet/internal/fleet"
)

// writeFlags are those of every command that changes settings files.
type writeFlags struct {
	fleet.WriteOptions
	json bool
}

func (w *writeFlags) addTo(cmd *cobra.Command) {
	// A warning down a closed pipe would otherwise kill the command before it writes.
	cmd.PreRun = func(*cobra.Command, []string) { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }
	cmd.Flags().DurationVar(&w.MutexTimeout, "lock-timeout", 30*time.Second,
		"how long to wait for another fleet to finish")
	cmd.Flags().StringVarP(&w.Message, "message", "m", "", "record `TEXT` in the history as the reason")
	cmd.Flags().BoolVar(&w.json, "json", false, "print JSON")
}

// printWritten reports what a command wrote. Callers call it after an error too, since
// one role's failure does not keep the others from being written.
func printWritten(a *app, result fleet.WriteResult, asJSON bool, words outcomeWords) error {
	a.warn(result.Warnings...)
	if result.Plan == nil {
		return nil
	}
	if asJSON {
		return printPlanJSON(a, result.Plan, result.HistoryID, nil)
	}
	printWrittenChanges(a, result.Plan, result.Source)
	a.printf("%s", planSummary(result.Plan, words))
	if result.HistoryID != 0 {
		a.printf(" History entry %d", result.HistoryID)
	}
	a.printf("\n")
	return nil
}
