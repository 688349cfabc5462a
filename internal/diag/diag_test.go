package diag_test

import (
	"errors"
	"fmt"
	"io/fs"
	"testing"

	"fleet/internal/diag"
)

func TestProblemsAreSortedByPlaceWithRepeatsFolded(t *testing.T) {
	var l diag.List
	l.Add(diag.Pos{File: "m", Line: 10, Col: 1}, "late")
	l.Add(diag.Pos{File: "m", Line: 9, Col: 3}, "early")
	l.Add(diag.Pos{File: "m", Line: 10, Col: 1}, "late")
	const want = "[m:9:3: early m:10:1: late]"
	if got := fmt.Sprint(diag.Split(l.Err())); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAWrappedProblemKeepsItsHintAndItsCause(t *testing.T) {
	err := diag.Errorf("role a: %w", diag.Errorf("cannot write: %w", fs.ErrPermission).Hintf("be root"))
	hint := diag.HintOf(errors.Join(fs.ErrClosed, err))
	if hint != "be root" || !errors.Is(diag.List{err}.Err(), fs.ErrPermission) {
		t.Errorf("lost the hint or the cause of %v", err)
	}
}

func TestSafeEscapesWhatATerminalWouldObey(t *testing.T) {
	got := diag.Safe("é 日本 \x1b[2J\r\n\u009b\u202e'\\")
	if want := `é 日本 \x1b[2J\r\n\u009b\u202e'\`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestClosestOffersOnlyNearWords(t *testing.T) {
	for word, want := range map[string]string{
		"alow":   "allow",
		"DENY":   "deny",
		"dney":   "deny",
		"colour": "",
		"[":      "",
		"":       "",
	} {
		if got := diag.Closest(word, []string{"allow", "deny", "a"}); got != want {
			t.Errorf("Closest(%q) = %q, want %q", word, got, want)
		}
	}
}
