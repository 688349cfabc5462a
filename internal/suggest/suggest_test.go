package suggest_test

import (
	"fmt"
	"slices"
	"testing"

	"fleet/internal/policy"
	"fleet/internal/rule"
	"fleet/internal/suggest"
)

func newSuggester(allows ...string) *suggest.Suggester {
	rules := policy.Policy{Allow: rule.ParseAll(allows...), Deny: rule.ParseAll("Bash(git push *)")}
	return suggest.New(suggest.Role{
		Role:      &policy.Role{Policy: rules},
		Place:     func(project string) rule.Place { return rule.Place{Project: project} },
		Objection: func(rule.Rule) string { return "" },
	})
}

func TestUsesThatRanAreNotCountedWithALaterRefusal(t *testing.T) {
	s := newSuggester("Bash(make *)")
	call := suggest.RecordedCall{Call: rule.Call{Tool: "Bash", Input: "make all"}, Project: "/role"}
	s.Add(call, suggest.Use{Count: 100})
	s.Add(call, suggest.Use{Count: 1, Refused: true, Blocked: suggest.Obstacle{Why: "a hook refused it"}})
	report, err := s.Report(t.Context())
	if err != nil || report.Refused != 1 || len(report.Unsolved) != 1 || report.Unsolved[0].Count != 1 {
		t.Errorf("got %+v, %v, want one refusal", report, err)
	}
}

// The calls are enough for several chunks, so that the race detector sees them judged side by side.
func TestEveryCallOfALargeBatchIsCounted(t *testing.T) {
	const each = 400
	s := newSuggester("Bash(make *)", "Bash(make a*)", "Bash(cargo *)")
	for i := range each {
		for _, line := range []string{"make all N=%d", "go test ./p%d", "git push origin b%d"} {
			call := rule.Call{Tool: "Bash", Input: fmt.Sprintf(line, i)}
			s.Add(suggest.RecordedCall{Call: call, Project: fmt.Sprint("/role", i%3)}, suggest.Use{Count: 1})
		}
	}
	report, err := s.Report(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	wantUnused := rule.ParseAll("Bash(cargo *)")
	if report.Refused != 2*each || report.Solved != each || !slices.Equal(report.Unused, wantUnused) {
		t.Errorf("%d calls are refused and %d solved, and %v is unused", report.Refused, report.Solved, report.Unused)
	}
}
