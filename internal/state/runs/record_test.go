package runs_test

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"fleet/internal/state"
	"fleet/internal/state/runs"
)

// leaveLostRun leaves the file of a run whose process is gone.
func leaveLostRun(t *testing.T, folder runs.Folder, id string) {
	t.Helper()
	started := time.Now().Add(-time.Hour).Format(time.RFC3339)
	put(t, filepath.Join(folder.Path(), id+".json"), `{"started": "`+started+`"}`)
}

func finish(t *testing.T, live *runs.Live) {
	t.Helper()
	if err := live.Finish(runs.Ending{Outcome: runs.Done}, 0, runs.Usage{}); err != nil {
		t.Fatal(err)
	}
}

func TestARoleKeepsItsNewestRecordsEvenIfItsRunsAreKilled(t *testing.T) {
	folder := runs.Of(state.Dir(t.TempDir()), "a")
	live := begin(t, folder, runs.Start{ID: "finished"})
	for i := range runs.MaxRecords {
		path := filepath.Join(folder.Path(), "../records", fmt.Sprint("old", i, ".json"))
		put(t, path, `{"outcome": "done"}`)
		if err := os.Chtimes(path, time.Time{}, time.Unix(int64(i+1), 0)); err != nil {
			t.Fatal(err)
		}
	}
	finish(t, live)
	leaveLostRun(t, folder, "killed")
	begin(t, folder, runs.Start{ID: "next"}).Abandon()

	kept := map[string]bool{"old0": false, "old1": false, "old2": true, "finished": true, "killed": true}
	for id, want := range kept {
		if record, err := folder.Find(id); err != nil || (record != nil) != want {
			t.Errorf("%s: got %+v, %v", id, record, err)
		}
	}
}

func TestALostRunThatIsRecordedLateIsNotTheLast(t *testing.T) {
	folder := runs.Of(state.Dir(t.TempDir()), "a")
	live := begin(t, folder, runs.Start{ID: "finished"})
	leaveLostRun(t, folder, "killed")
	if got := folder.LastOutcome(); got != runs.Lost {
		t.Errorf("before the other run ended: %q", got)
	}
	finish(t, live)
	begin(t, folder, runs.Start{ID: "next"})
	if got := folder.LastOutcome(); got != runs.Done {
		t.Errorf("after it ended: %q", got)
	}
}

func TestALostRunMayHaveLastedUntilItWasFound(t *testing.T) {
	folder := runs.Of(state.Dir(t.TempDir()), "a")
	finish(t, begin(t, folder, runs.Start{ID: "finished"}))
	leaveLostRun(t, folder, "killed")
	endedBefore := func(when time.Time) bool {
		record, err := folder.Find("killed")
		if err != nil || record == nil {
			t.Fatalf("got %+v, %v", record, err)
		}
		return record.EndedBefore(when)
	}
	earlier := time.Now().Add(-time.Minute)
	later := time.Now().Add(time.Hour)
	if endedBefore(later) {
		t.Error("it has an end before any run has found it")
	}
	begin(t, folder, runs.Start{ID: "next"}).Abandon()
	if endedBefore(earlier) || !endedBefore(later) {
		t.Errorf("it ended before a minute ago: %t, and within an hour: %t",
			endedBefore(earlier), endedBefore(later))
	}
}

func TestOnlyAsManyRunsBeginAsTheLimitAllows(t *testing.T) {
	folder := runs.Of(state.Dir(t.TempDir()), "a")
	results := make(chan *runs.Live)
	for range 50 {
		go func() {
			live, err := folder.Begin(t.Context(), runs.Start{ID: rand.Text()}, 8)
			if err != nil && !errors.Is(err, runs.ErrTooMany) {
				t.Error(err)
			}
			results <- live
		}()
	}
	begun := 0
	for range 50 {
		if live := <-results; live != nil {
			t.Cleanup(live.Abandon)
			begun++
		}
	}
	if begun != 8 {
		t.Errorf("%d runs began", begun)
	}
}
