package claude

import (
	"slices"
	"strings"
	"testing"
)

func TestATextFlagHidesNoOverride(t *testing.T) {
	t.Parallel()
	for line, want := range map[string][]string{
		"--append-system-prompt --bare":              nil,
		"--model x --system-prompt --bare":           nil,
		"--debug --system-prompt -text":              nil,
		"--name --append-system-prompt --bare":       {"--bare"},
		"--name --system-prompt --model -- --bare x": {"--bare"},
	} {
		if got := SortArguments(strings.Fields(line)).Overrides; !slices.Equal(got, want) {
			t.Errorf("%s: the overrides are %q, want %q", line, got, want)
		}
	}
}

func TestTakingThePromptUncoversNoOverride(t *testing.T) {
	t.Parallel()
	kept := SortArguments(strings.Fields("--name --append-system-prompt=x -- --bare")).Kept
	if rest, _, err := takeAppendedPrompt(kept); err != nil || slices.Contains(rest, "--bare") {
		t.Errorf("the arguments are %q, and the error is %v", rest, err)
	}
}
