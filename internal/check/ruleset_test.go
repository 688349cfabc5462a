package check

import (
	"math/rand/v2"
	"testing"

	"fleet/internal/policy"
)

func TestARuleSetCoversWhatItsListDoes(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	rule := func() policy.Rule {
		spec := pick("", "git", "git", "g", "*", "!a", "a/") + pick("", " ", " push", "*", "it", "**") + pick("", " *", ":*", "*")
		return withSpec(pick("Bash", "Bash", "Bash", "PowerShell", "Read", "B*"), spec)
	}
	for range 50_000 {
		list, asked := []policy.Rule{rule(), rule(), rule()}, rule()
		if got, want := newRuleSet(list).covers(asked), policy.Covered(list, asked); got != want {
			t.Fatalf("%q covers %s: %v, want %v", list, asked, got, want)
		}
	}
}
