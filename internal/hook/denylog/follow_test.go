package denylog_test

import (
	"errors"
	"os"
	"slices"
	"testing"
	"time"

	"fleet/internal/diag"
	"fleet/internal/hook"
	"fleet/internal/hook/denylog"
	"fleet/internal/verify/probe/probetest"
)

func appendTo(t *testing.T, path, text string) {
	t.Helper()
	log, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	must(t, err)
	_, err = log.WriteString(text)
	must(t, errors.Join(err, log.Close()))
}

func TestFollowingGivesEachRecordOnceAcrossRotation(t *testing.T) {
	t.Parallel()
	dir := folder(t, map[string]string{"a/denials.jsonl": line("a", 1, "there")})
	log := dir + "/a/denials.jsonl"
	slow := line("a", 2, "in two writes")
	steps := []func(){
		func() { appendTo(t, log, slow[:40]) },
		func() {
			appendTo(t, log, slow[40:]+line("a", 3, "before rotation"))
			must(t, os.Rename(log, hook.RotatedName(log, start)))
			probetest.Put(t, log, line("a", 4, "after rotation"))
			probetest.Put(t, dir+"/b/denials.jsonl", line("b", 5, "new role"))
		},
		func() { probetest.Put(t, log, line("a", 6, "same inode, and longer than before")) },
	}
	var got []string
	done := errors.New("done")
	err := denylog.Follower{
		Dir: dir,
		Visit: func(e *denylog.Entry) error {
			got = append(got, e.Input)
			return nil
		},
		Pause: func(problems diag.List) error {
			if len(problems) > 0 || len(steps) == 0 {
				return errors.Join(problems.Err(), done)
			}
			steps[0]()
			steps = steps[1:]
			return nil
		},
	}.Follow(t.Context())
	want := []string{
		"there", "in two writes", "before rotation", "after rotation", "new role", "same inode, and longer than before",
	}
	if !errors.Is(err, done) || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestWhatMayHideARefusalIsNamed(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"a/denials.jsonl.gz", "a/denials.jsonl.1.zst", "a/denials.jsonl" + hook.LostSuffix} {
		dir := folder(t, map[string]string{
			name:                "",
			"a/notes.txt":       "",
			"a/denials.jsonl.1": line("a", 1, "rotated by logrotate"),
		})
		for _, logs := range localAndGathered(dir) {
			wantInputs(t, logs, "rotated by logrotate")
			if len(logs.Gaps) != 1 {
				t.Errorf("%s: gaps %v", name, logs.Gaps)
			}
		}
		if later := denylog.Local(dir, denylog.Filter{Since: time.Now().Add(time.Hour)}); len(later.Gaps) != 0 {
			t.Errorf("%s is older than the period, and gives %v", name, later.Gaps)
		}
	}
}
