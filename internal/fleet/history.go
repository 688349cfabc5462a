package fleet

import (
	"fleet/internal/diag"
	"fleet/internal/state"
)

// HistoryResult lists the commands that changed a file.
type HistoryResult struct {
	StateDir string
	// Entries are ordered newest first.
	Entries []state.Header
	// Warnings name the entries that cannot be read.
	Warnings diag.List
}

// History reads the history. It works with a broken manifest.
func History(c Config) (HistoryResult, error) {
	_, options, err := locate(c)
	if err != nil {
		return HistoryResult{}, err
	}
	entries, damaged, err := state.Dir(options.StateDir).History()
	return HistoryResult{StateDir: options.StateDir, Entries: entries, Warnings: damaged}, err
}
