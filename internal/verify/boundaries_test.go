package verify

import (
	"slices"
	"testing"
)

func TestABoundaryThatIsClosedOutsideTheSandboxTooIsExplained(t *testing.T) {
	t.Parallel()
	boundaries := []boundary{
		{what: "read the denied paths"},
		{what: "write the manifest", try: "false"},
		{what: "write the hook", try: "false", closedByOwner: true},
	}
	checks, notes := compareTries(boundaries, "", "")
	want := []string{
		"did not check whether commands can read the denied paths, since there is no file to try it on",
		"did not check whether commands can write the manifest, since they cannot outside the sandbox either",
	}
	if !slices.Equal(notes, want) {
		t.Errorf("the notes are %q", notes)
	}
	if len(checks) != 1 || checks[0].Status != Pass || checks[0].Message != "commands cannot write the hook" {
		t.Errorf("the checks are %+v", checks)
	}
	if checks, _ = compareTries(boundaries, "", mark(2)); len(checks) != 1 || checks[0].Status != Fail {
		t.Errorf("commands could write the hook, and the checks are %+v", checks)
	}
}
