package rule_test

import (
	"slices"
	"testing"

	"fleet/internal/rule"
)

func TestNoWordOfACommandPassesForATool(t *testing.T) {
	t.Parallel()
	for text, want := range map[string][]string{
		"Bash(a $(b $(c)) key_1), Read": {"Bash(a $(b $(c)) key_1)", "Read"},
		"Bash(a ( key_1) Read":          {"Bash(a ( key_1)", "Read"},
		"Bash(), Read":                  {"Bash", "Read"},
		"Read Bash(a key_1":             {"Read", "Bash(a key_1"},
	} {
		if got := rule.Texts(rule.ParseList(text)); !slices.Equal(got, want) {
			t.Errorf("%s is split into %q, want %q", text, got, want)
		}
	}
}
