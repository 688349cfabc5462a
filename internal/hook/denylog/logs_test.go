package denylog_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"fleet/internal/hook"
	"fleet/internal/hook/denylog"
	"fleet/internal/verify/probe/probetest"
)

var start = time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)

// line is the record of a command that role was refused, some seconds after start.
func line(role string, second int, command string) string {
	text, err := json.Marshal(hook.Record{
		Time:   start.Add(time.Duration(second) * time.Second).Format(time.RFC3339Nano),
		Host:   "build-1",
		Role:   role,
		Event:  hook.PostToolBatch,
		Tool:   "Bash",
		Input:  command,
		Reason: hook.Unlisted,
		Mode:   "dontAsk",
		Cwd:    "/roles/" + role,
	})
	if err != nil {
		panic(err)
	}
	return string(text) + "\n"
}

func folder(tb testing.TB, files map[string]string) string {
	tb.Helper()
	dir := tb.TempDir()
	for name, text := range files {
		probetest.Put(tb, filepath.Join(dir, name), text)
	}
	return dir
}

// logOfA lists a folder in which role a has logged text.
func logOfA(t *testing.T, text string) *denylog.Logs {
	t.Helper()
	return denylog.Local(folder(t, map[string]string{"a/denials.jsonl": text}), denylog.Filter{})
}

// localAndGathered lists dir in both ways.
func localAndGathered(dir string) []*denylog.Logs {
	return []*denylog.Logs{denylog.Local(dir, denylog.Filter{}), denylog.Gathered(dir, denylog.Filter{})}
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func inputs(t *testing.T, logs *denylog.Logs) []string {
	t.Helper()
	var got []string
	must(t, logs.Each(t.Context(), func(e *denylog.Entry) error {
		got = append(got, e.Input)
		return nil
	}))
	return got
}

func wantInputs(t *testing.T, logs *denylog.Logs, want ...string) {
	t.Helper()
	if got := inputs(t, logs); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q; failures %v", got, want, logs.Failures)
	}
}

func TestRecordsComeInTimeOrderHoweverTheyLie(t *testing.T) {
	const records = 6000 // Of 2 KB each, so more than one batch.
	random := rand.New(rand.NewPCG(1, 2))
	files := map[string][]string{}
	for _, second := range random.Perm(records) {
		role := fmt.Sprint("r", random.IntN(5))
		name := fmt.Sprintf("%s/denials-%d.jsonl", role, random.IntN(3))
		files[name] = append(files[name], line(role, second, fmt.Sprintf("%02000d", second)))
	}
	dir := t.TempDir()
	for name, lines := range files {
		probetest.Put(t, filepath.Join(dir, name), strings.Join(lines, ""))
	}
	got := inputs(t, denylog.Local(dir, denylog.Filter{}))
	if !slices.IsSorted(got) || len(slices.Compact(got)) != records {
		t.Errorf("got %d records, sorted: %v", len(got), slices.IsSorted(got))
	}
}

func TestFilterTakesRolesAndAStart(t *testing.T) {
	dir := folder(t, map[string]string{
		"docs-a/denials.jsonl": line("docs-a", 1, "early") + line("docs-a", 2, "on the dot"),
		"other/denials.jsonl":  line("other", 3, "other"),
	})
	filter := denylog.Filter{Roles: []string{"docs-*"}, Since: start.Add(2 * time.Second)}
	wantInputs(t, denylog.Local(dir, filter), "on the dot")
	wantInputs(t, denylog.Gathered(dir, filter), "on the dot")
}

func TestDamageCostsOneWarningAndNoOtherRecord(t *testing.T) {
	torn := line("a", 2, `echo '{"time":"'`)
	damage := []string{
		"\x00\x00\x00",
		"[]\n",
		"null\n",
		"{}\n",
		line("../a", 2, "x"),
		strings.Replace(torn, "2026", "9999", 1),
		strings.Repeat("x", 3<<20),
	}
	for cut := 1; cut < len(torn)-1; cut++ {
		damage = append(damage, torn[:cut])
	}
	for size := 1<<16 - 12; size < 1<<16+2; size++ { // The next record starts across the end of the buffer.
		damage = append(damage, strings.Repeat("x", size))
	}
	for _, text := range damage {
		logs := logOfA(t, line("a", 1, "before")+text+line("a", 3, "after"))
		wantInputs(t, logs, "before", "after")
		const want = "denials.jsonl:2: skipped 1 line with no whole record"
		if len(logs.Warnings) != 1 || !strings.HasSuffix(logs.Warnings[0].Error(), want) {
			t.Errorf("%.80q: warnings %v", text, logs.Warnings)
		}
	}
}

func TestLogReadsTheSameAsEditorsSaveIt(t *testing.T) {
	clean := line("a", 1, "one") + line("a", 2, "two")
	for _, text := range []string{
		"\uFEFF" + clean,
		strings.ReplaceAll(clean, "\n", "\r\n"),
		strings.ReplaceAll(clean, "\n", " \n\n\t"),
		strings.ReplaceAll(clean, "\n", ""),
		strings.ReplaceAll(clean, `":"`, `": "`),
		strings.ReplaceAll(clean, `"host"`, `"later":[1],"host"`),
	} {
		logs := logOfA(t, text)
		wantInputs(t, logs, "one", "two")
		if logs.Warnings != nil {
			t.Errorf("%q: %v", text, logs.Warnings)
		}
	}
}

func TestGatheredFileOfAnotherKindIsNotTakenForAQuietLog(t *testing.T) {
	dir := folder(t, map[string]string{"other.jsonl": "{}\n{}\n", "torn.jsonl": `{"time":"20`})
	logs := denylog.Gathered(dir, denylog.Filter{})
	wantInputs(t, logs)
	if len(logs.Failures) != 1 || len(logs.Warnings) != 1 {
		t.Errorf("failures %v, warnings %v", logs.Failures, logs.Warnings)
	}
}

func TestWhatIsNoLogIsReportedAndHoldsUpNothing(t *testing.T) {
	elsewhere := folder(t, map[string]string{"secret.jsonl": line("a", 1, "secret")})
	dir := folder(t, map[string]string{
		"a/denials.jsonl": line("a", 2, "real"),
		"a/huge.jsonl":    "",
		"a/notes.txt":     "ignored",
	})
	must(t, syscall.Mkfifo(dir+"/a/fifo.jsonl", 0o600))
	must(t, os.Symlink(elsewhere+"/secret.jsonl", dir+"/a/link.jsonl"))
	must(t, os.Symlink(elsewhere, dir+"/b"))
	must(t, os.Truncate(dir+"/a/huge.jsonl", 1<<30+1))
	for _, logs := range localAndGathered(dir) {
		wantInputs(t, logs, "real")
		if len(logs.Failures) != 4 {
			t.Errorf("failures %v", logs.Failures)
		}
	}
}

func TestLogThatIsSwappedAfterListingIsNotRead(t *testing.T) {
	elsewhere := folder(t, map[string]string{"secret.jsonl": line("a", 1, "secret")})
	for _, plant := range []func(string) error{
		func(path string) error { return syscall.Mkfifo(path, 0o600) },
		func(path string) error { return os.Symlink(elsewhere+"/secret.jsonl", path) },
	} {
		dir := folder(t, map[string]string{"a/denials.jsonl": line("a", 1, "was there")})
		logs := denylog.Local(dir, denylog.Filter{})
		must(t, cmp.Or(os.Remove(dir+"/a/denials.jsonl"), plant(dir+"/a/denials.jsonl")))
		wantInputs(t, logs)
		if len(logs.Failures) != 1 {
			t.Errorf("failures %v", logs.Failures)
		}
	}
}

func TestRotationWhileReadingLosesNothing(t *testing.T) {
	dir := folder(t, map[string]string{"a/denials.jsonl": line("a", 1, "old")})
	logs := denylog.Local(dir, denylog.Filter{})
	path := dir + "/a/denials.jsonl"
	must(t, os.Rename(path, hook.RotatedName(path, start)))
	probetest.Put(t, path, line("a", 2, "new"))
	wantInputs(t, logs, "old")
}

func TestRotationWhileListingLosesAndRepeatsNothing(t *testing.T) {
	dir := folder(t, map[string]string{"a/" + hook.LogName: line("a", 0, "0")})
	current := filepath.Join(dir, "a", hook.LogName)
	var want []string
	for i := range 150 {
		want = append(want, fmt.Sprint(i))
		rotated := make(chan error)
		go func() { rotated <- os.Rename(current, hook.RotatedName(current, start.Add(time.Duration(i)))) }()
		logs := denylog.Local(dir, denylog.Filter{})
		must(t, <-rotated)
		wantInputs(t, logs, want...)
		if t.Failed() {
			return
		}
		probetest.Put(t, current, line("a", i+1, fmt.Sprint(i+1)))
	}
}

func TestRoleCannotLogInAnothersName(t *testing.T) {
	logs := logOfA(t, line("b", 1, "forged"))
	var roles []string
	must(t, logs.Each(t.Context(), func(e *denylog.Entry) error {
		roles = append(roles, e.Role)
		return nil
	}))
	if !slices.Equal(roles, []string{"a"}) || len(logs.Warnings) != 1 {
		t.Errorf("roles %v, warnings %v", roles, logs.Warnings)
	}
}

func TestRecordThatWasGatheredTwiceCountsOnce(t *testing.T) {
	one := line("a", 1, "one")
	twin := line("a", 2, "twin")
	other := line("a", 2, "other")
	dir := folder(t, map[string]string{
		"monday/h.jsonl":     one + twin + other + twin,
		"tuesday/h.jsonl":    twin + other + twin + line("a", 3, "three"),
		"tuesday/else.jsonl": strings.Replace(one, "build-1", "build-2", 1),
	})
	wantInputs(t, denylog.Gathered(dir, denylog.Filter{}), "one", "one", "twin", "other", "twin", "three")
	if got := summarize(t, denylog.Gathered(dir, denylog.Filter{})); got[0].Count != 6 {
		t.Errorf("the summary counts %d", got[0].Count)
	}
}

func TestMoreLogsThanMayBeOpenAreMerged(t *testing.T) {
	files := map[string]string{}
	for i := range 200 {
		role := fmt.Sprint("r", i)
		files[role+"/denials.jsonl"] = line(role, i, "first") + line(role, 1000+i, "second")
	}
	dir := folder(t, files)
	var limit syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit))
	must(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: 32, Max: limit.Max}))
	defer func() { must(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit)) }()
	want := slices.Concat(slices.Repeat([]string{"first"}, 200), slices.Repeat([]string{"second"}, 200))
	wantInputs(t, denylog.Local(dir, denylog.Filter{}), want...)
}

func TestInterruptStopsReading(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := logOfA(t, line("a", 1, "x")).Summarize(ctx)
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestSinceIsADurationOrADate(t *testing.T) {
	for text, want := range map[string]string{
		"90m":                       "2026-02-28T22:30:00Z",
		"7d":                        "2026-02-22T00:00:00Z",
		"1d12h":                     "2026-02-27T12:00:00Z",
		"2w":                        "2026-02-15T00:00:00Z",
		"2026-01-02":                "2026-01-02T00:00:00Z",
		"2026-01-02 03:04":          "2026-01-02T03:04:00Z",
		"2026-01-02T09:00:00+01:00": "2026-01-02T08:00:00Z",

		// These are refused.
		"":             "",
		"5":            "",
		"-1h":          "",
		"01/02/2026":   "",
		"2026-13-01":   "",
		"yesterday":    "",
		"99999999999d": "",
	} {
		got, err := denylog.ParseSince(text, start)
		if (err != nil) != (want == "") || (err == nil && got.UTC().Format(time.RFC3339) != want) {
			t.Errorf("%q: got %v, %v; want %q", text, got, err, want)
		}
	}
}
