package check

import (
	"math/rand/v2"
	"testing"

	"fleet/internal/rule"
)

func TestARuleSetCoversWhatItsListDoes(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	r := func() rule.Rule {
		spec := pick("", "git", "git", "g", "*", "!a", "a/") + pick("", " ", " push", "*", "it", "**") + pick("", " *", ":*", "*")
		return withSpec(pick("Bash", "Bash", "Bash", "PowerShell", "Read", "B*"), spec)
	}
	for range 50_000 {
		list, asked := []rule.Rule{r(), r(), r()}, r()
		if got, want := newRuleSet(list).covers(asked), rule.Covered(list, asked); got != want {
			t.Fatalf("%q covers %s: %v, want %v", list, asked, got, want)
		}
	}
}
