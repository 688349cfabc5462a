package denylog_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"fleet/internal/hook/denylog"
)

func summarize(tb testing.TB, logs *denylog.Logs) []*denylog.Summary {
	tb.Helper()
	summaries, err := logs.Summarize(tb.Context())
	must(tb, err)
	return summaries
}

func TestSummaryPutsTheMostFrequentFirst(t *testing.T) {
	dir := folder(t, map[string]string{
		"a/denials.jsonl": line("a", 9, "ls"),
		"b/denials.jsonl": line("b", 8, "rare") + line("b", 5, "ls") + line("b", 4, "ls"),
	})
	var got strings.Builder
	for _, s := range summarize(t, denylog.Local(dir, denylog.Filter{})) {
		fmt.Fprintf(&got, "%s %d %v:", s.Role, s.Count, s.Last.Sub(start))
		for _, c := range s.Calls {
			fmt.Fprintf(&got, " %s %d %v,", c.Input, c.Count, c.Last.Sub(start))
		}
	}
	if want := "b 3 8s: ls 2 5s, rare 1 8s,a 1 9s: ls 1 9s,"; got.String() != want {
		t.Errorf("got %q, want %q", got.String(), want)
	}
}

func TestFloodIsFoldedAndHidesNothingElse(t *testing.T) {
	const flood = 20_000 // Of 2 KB each: more than twice what a summary holds.
	var text strings.Builder
	text.WriteString(line("flood", 0, "returns"))
	for i := range flood {
		text.WriteString(line("flood", i+1, fmt.Sprintf("%02000d", i)))
		if i%1000 == 0 {
			text.WriteString(line("flood", i+1, "frequent"))
		}
	}
	text.WriteString(strings.Repeat(line("flood", flood, "returns"), 2))
	dir := folder(t, map[string]string{
		"flood/denials.jsonl": text.String(),
		"calm/denials.jsonl":  line("calm", 0, "once"),
	})

	got := summarize(t, denylog.Local(dir, denylog.Filter{}))
	s := got[0]
	held := 0
	for _, c := range s.Calls {
		held += c.Count
	}
	addsUp := s.Count == flood+23 && held+s.Folded == s.Count
	if !addsUp || len(s.Calls) > flood/2 || s.Last != start.Add(flood*time.Second) {
		t.Errorf("%d refusals: %d in %d calls, and %d folded", s.Count, held, len(s.Calls), s.Folded)
	}
	if c := s.Calls[0]; c.Input != "frequent" || c.Count != 20 || c.AtLeast {
		t.Errorf("the frequent call: %+v", c)
	}
	if c := s.Calls[1]; c.Input != "returns" || c.Count != 2 || !c.AtLeast {
		t.Errorf("the call that was folded and came back: %+v", c)
	}
	if calm := got[1]; len(calm.Calls) != 1 || calm.Folded != 0 {
		t.Errorf("the calm role: %+v", calm)
	}
}

func TestGatheredCopiesTakeNoMemory(t *testing.T) {
	const records = 5000
	var text strings.Builder
	for i := range records {
		text.WriteString(line("a", i, "ls"))
	}
	files := map[string]string{}
	for day := range 20 {
		files[fmt.Sprint(day, ".jsonl")] = text.String()
	}
	logs := denylog.Gathered(folder(t, files), denylog.Filter{})
	clear(files)
	live := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before := live()
	var seen int
	var held int64
	must(t, logs.Each(t.Context(), func(*denylog.Entry) error {
		seen++
		if seen == 1 {
			held = live() - before
		}
		return nil
	}))
	if seen != records || held > 3*int64(text.Len()) {
		t.Errorf("%d records, in %d bytes for a log of %d", seen, held, text.Len())
	}
}

func BenchmarkSummarize(b *testing.B) {
	const records = 200_000
	for _, different := range []int{50, records} {
		b.Run(fmt.Sprint(different, " different calls"), func(b *testing.B) {
			var text strings.Builder
			for i := range records {
				text.WriteString(line("a", i, fmt.Sprint("go test ./pkg/", i%different)))
			}
			dir := folder(b, map[string]string{"a/denials.jsonl": text.String()})
			b.SetBytes(int64(text.Len()))
			for b.Loop() {
				summarize(b, denylog.Local(dir, denylog.Filter{}))
			}
		})
	}
}
