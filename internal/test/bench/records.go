package main

import (
	"crypto/rand"
	"fmt"
	"path/filepath"
	"time"

	"fleet/internal/jsonedit"
	"fleet/internal/state"
	"fleet/internal/state/runs"
)

func (b *bench) records() {
	results := inTurn(5, nil, b.listRecords(runs.MaxRecords), b.listRecords(runs.MaxRecords/10))
	b.ratio("List 50,000 runs", results[0], results[1], "5,000 runs", 12)
}

// listRecords returns a listing of the runs of 50 roles, each of which has count records.
func (b *bench) listRecords(count int) contender {
	f := b.newFleet(fmt.Sprint("records", count), 50)
	logs := state.Dir(filepath.Join(f.root, ".fleet")).Logs()
	var lastID string
	for role := range f.roles {
		for i := range count {
			started := time.Now().UTC().Add(-time.Duration(i) * time.Hour)
			record := runs.Record{
				ID:       rand.Text(),
				Started:  started,
				Ended:    new(started.Add(time.Minute)),
				Outcome:  runs.Done,
				ExitCode: new(0),
				Usage:    runs.Usage{CostUSD: new(0.25), Calls: 40, Refusals: 2},
			}
			put(filepath.Join(logs, roleName(role), "records", record.ID+".json"), jsonedit.Encode(record))
			lastID = record.ID
		}
	}
	return f.prints(lastID, "runs")
}
