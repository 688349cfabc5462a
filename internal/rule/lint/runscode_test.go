package lint_test

import (
	"testing"

	"fleet/internal/rule"
	"fleet/internal/rule/lint"
)

func TestTheFirstAllowThatRunsCodeAndIsNotDeniedIsFound(t *testing.T) {
	t.Parallel()
	// One finder serves all the rows, so that what it remembers of one must not spoil the next.
	var finder lint.CodeFinder
	for _, row := range []struct {
		allows, denies []string
		want           string
	}{
		{allows: []string{"Read", "Edit(/**)", "Bash(git status)"}},
		{allows: []string{"Read", "Bash"}, want: "Bash"},
		{allows: []string{"Bash(npm test)", "Bash(python3 *)"}, want: "Bash(npm test)"},
		{
			allows: []string{"Bash(npm test)", "Bash(python3 *)"},
			denies: []string{"Bash(npm *)"},
			want:   "Bash(python3 *)",
		},
		{allows: []string{"Bash(npm test)"}, denies: []string{"Bash"}},
		{allows: []string{"Bash(tar *)"}, want: "Bash(tar *)"},
	} {
		got, found := finder.Find(rule.ParseAll(row.allows...), rule.ParseAll(row.denies...))
		if got.String() != row.want || found != (row.want != "") {
			t.Errorf("%v under the denies %v gives %q, want %q", row.allows, row.denies, got, row.want)
		}
	}
}
