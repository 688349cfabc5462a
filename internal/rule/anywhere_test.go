package rule_test

import (
	"testing"

	"fleet/internal/rule"
)

func TestWhatIsPlainlyCoveredIsCovered(t *testing.T) {
	rules := rule.ParseAll(
		"Bash", "Bash(git *)", "Bash(git log *)", "Bash(git log)", "Bash(git*)", "Bash(gitk *)", "Bash(git log > x)",
		"Edit(/**)", "Edit(/out/**)", "Edit(/OUT/a)", "Edit(out/**)", "Edit(~/out/**)", "Edit(//PROJECT/out/**)",
		"Edit(//**)", "Edit(/../out/**)", "Edit(!out/a)", "Edit(/*.go)", "Read(/out/**)", "Write(/out/**)",
		"WebFetch(domain:*)", "WebFetch(domain:a.test)", "mcp__a", "mcp__a__b", "Skill(a:*)", "Skill(ab)",
	)
	plain := 0
	for _, first := range rules {
		for _, second := range rules {
			list := []rule.Rule{first, second}
			anywhere := rule.NewAnywhere(list, nil, nil)
			for _, r := range rules {
				if !anywhere.PlainlyCovers(rule.Allow, r) {
					continue
				}
				plain++
				if answer, _, _ := anywhere.Covers(rule.Allow, r); answer != rule.Yes {
					t.Errorf("%s is plainly covered by %s, but the search says %v", r, list, answer)
				}
			}
		}
	}
	if plain == 0 {
		t.Error("no rule is plainly covered")
	}
}
