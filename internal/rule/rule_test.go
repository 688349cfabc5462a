package rule_test

import (
	"testing"

	"fleet/internal/rule"
)

func TestARuleIsAToolWithAnOptionalSpecifier(t *testing.T) {
	for r, want := range map[rule.Rule]bool{
		rule.Parse("Bash"): true, rule.Parse("Bash(ls *)"): true, rule.Parse("mcp__a-b__*"): true, rule.Parse("*"): true, rule.Parse("Bash(a\nb)"): true, rule.Parse(`Bash(f\(x\))`): true, rule.Parse("Bash({{.Names}})"): true,
		rule.Parse(""): false, rule.Parse("Bash()"): false, rule.Parse("Bash(ls"): false, rule.Parse("Bash (ls)"): false, rule.Parse("Bash(ls) "): false, rule.Parse("(ls)"): false, rule.Parse("git push"): false, rule.Parse("!Read(x)"): false,
	} {
		if r.WellFormed() != want {
			t.Errorf("%q: well-formed = %v, want %v", r, !want, want)
		}
	}
}
