package glob

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// randomText joins a few pieces. With so few pieces to choose from, patterns and texts often meet.
func randomText(random *rand.Rand, pieces string) string {
	choices := strings.Fields(pieces)
	var text strings.Builder
	for range random.IntN(6) {
		text.WriteString(choices[random.IntN(len(choices))])
	}
	return text.String()
}

const letters = "a a b A é É / / . \xff "

func randomPattern(random *rand.Rand) Pattern {
	var p Pattern
	switch random.IntN(3) {
	case 0:
		p = Stars(randomText(random, letters+"* *"))
	case 1:
		p = Host(randomText(random, letters+"* *."))
	default:
		p = Gitignore("/", randomText(random, letters+"* ** **/ ? [a-b] [!a]"))
	}
	switch random.IntN(4) {
	case 0:
		p = p.FollowedBy('/')
	case 1:
		p = p.OrFollowedBy('/')
	}
	if random.IntN(2) == 0 {
		p = p.IgnoringCase()
	}
	return p
}

// matchesPlainly runs the automaton over the whole text, with no shortcut.
func matchesPlainly(p Pattern, text string) bool {
	states := p.enter(nil, 0)
	for _, c := range text {
		states = p.step(nil, states, c)
	}
	return p.accepts(states)
}

func TestMatchingAgreesWithThePlainAutomaton(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, size := range []int{fewPatterns, 4 * fewPatterns} {
		patterns := make([]Pattern, size)
		for i := range patterns {
			patterns[i] = randomPattern(random)
		}
		index := NewIndex(patterns)
		for range 500 {
			text := patterns[random.IntN(size)].Sample(randomText(random, letters)) + randomText(random, "/ a B")
			var want []int
			for i, p := range patterns {
				if matchesPlainly(p, text) {
					want = append(want, i)
				}
			}
			if got := index.Matching(text); !slices.Equal(got, want) {
				t.Fatalf("among %d patterns, %q matches %v, want %v", size, text, got, want)
			}
		}
	}
}

func TestTakesAllOfAgreesWithFindAndWithThePlainAutomaton(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for proofs := 0; proofs < 1000; {
		p := randomPattern(random)
		q := randomPattern(random)
		if !p.TakesAllOf(q) {
			continue
		}
		proofs++
		if text, err := Find([]Pattern{q}, []Pattern{p}); !errors.Is(err, ErrNone) {
			t.Fatalf("%v takes all of %v, but Find gives %q, %v", p, q, text, err)
		}
		// Find shares acceptsAnyRest with TakesAllOf, so it cannot be the only judge.
		sample := q.Sample(randomText(random, letters))
		for _, text := range []string{q.Prefix(), sample, strings.ToUpper(sample), strings.ToLower(sample)} {
			if matchesPlainly(q, text) && !matchesPlainly(p, text) {
				t.Fatalf("%v takes all of %v, but not %q", p, q, text)
			}
		}
	}
}
