package confine_test

import (
	"slices"
	"testing"

	"fleet/internal/confine"
)

func TestTheProgramsOfAHookAreFoundInItsLine(t *testing.T) {
	t.Parallel()
	for line, want := range map[string][]string{
		`"$CLAUDE_PROJECT_DIR"/bin/check --fast`: {"bin/check"},
		`python3 -u $HOME/hook.py data.py`:       {"~/hook.py"},
		`sh -c './a && node b.js'`:               {"a", "b.js"},
		`$UNKNOWN/tool; cat notes.sh`:            nil,
		`echo 'unclosed`:                         nil,
	} {
		if got := confine.ProgramsOfLine(line); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func TestTheProgramsOfAServerAreFoundInItsArguments(t *testing.T) {
	t.Parallel()
	got := confine.ProgramsOfArgs("node", []string{"${HOME}/my server.js"})
	if want := []string{"~/my server.js"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
