package rule_test

import (
	"testing"

	"fleet/internal/rule"
)

func TestARuleIsAToolWithAnOptionalSpecifier(t *testing.T) {
	for r, want := range map[string]bool{
		"Bash": true, "Bash(ls *)": true, "mcp__a-b__*": true, "*": true, "Bash(a\nb)": true, `Bash(f\(x\))`: true,
		"Bash({{.Names}})": true, "": false, "Bash()": false, "Bash(ls": false, "Bash (ls)": false, "Bash(ls) ": false,
		"(ls)": false, "git push": false, "!Read(x)": false,
	} {
		if rule.Parse(r).WellFormed() != want {
			t.Errorf("%q: well-formed = %v, want %v", r, !want, want)
		}
	}
}
