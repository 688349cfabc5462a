package claude_test

import (
	"strings"
	"testing"

	"fleet/internal/claude"
)

func TestArgumentsCanLowerACapAndCannotRaiseIt(t *testing.T) {
	t.Parallel()
	for given, want := range map[string]string{
		"-p go":                          "--max-turns 10 -p go",
		"--max-turns 3":                  "--max-turns 3",
		"--max-turns=99":                 "--max-turns 10",
		"--max-turns 0":                  "--max-turns 10",
		"--max-turns 0.5":                "--max-turns 10",
		"--max-turns -1":                 "--max-turns 10",
		"--max-turns NaN":                "--max-turns 10",
		"--max-turns 3 --max-turns 99":   "--max-turns 3 --max-turns 3",
		"--tools Read --max-turns 99 go": "--tools Read --max-turns 10 go",
		"-p -- --max-turns 3":            "--max-turns 10 -p -- --max-turns 3",
	} {
		args, err := claude.SortArguments(strings.Fields(given), nil)
		if err != nil {
			t.Fatal(err)
		}
		args.Cap(claude.MaxTurnsFlag, 10)
		if got := strings.Join(args.Kept, " "); got != want {
			t.Errorf("%s: got %s, want %s", given, got, want)
		}
	}
}
