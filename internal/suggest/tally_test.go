package suggest_test

import (
	"maps"
	"testing"
	"time"

	"fleet/internal/hook"
	"fleet/internal/suggest"
	"fleet/internal/suggest/transcript"
)

func TestEachRefusalCountsOnceAlthoughAKilledRunsTranscriptLacksTheLast(t *testing.T) {
	t.Parallel()
	counts := map[string]int{}
	tally := suggest.Tally{
		Dir:   "/role",
		Visit: func(c suggest.RecordedCall, use suggest.Use) { counts[c.Input] += use.Count },
	}
	start := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	commands := []string{"first", "second", "last"}
	for i, command := range commands[:2] {
		tally.AddEntry(transcript.Entry{
			ID:      "id-" + command,
			Session: "killed",
			At:      start.Add(time.Duration(i) * time.Minute),
			Tool:    "Bash",
			Input:   `{"command":"` + command + `"}`,
		})
	}
	tally.Flush()
	for i, command := range commands {
		record := hook.Record{
			ID:      "id-" + command,
			Session: "killed",
			Tool:    "Bash",
			Input:   command,
			Reason:  hook.Unlisted,
		}
		tally.AddRecord(record, start.Add(time.Duration(i)*time.Minute+time.Second), "/role")
	}
	want := map[string]int{"first": 1, "second": 1, "last": 1}
	if !maps.Equal(counts, want) || tally.Period.Calls != len(commands) {
		t.Errorf("got %v in %d calls, want %v", counts, tally.Period.Calls, want)
	}
}
