package glob_test

import (
	"slices"
	"testing"

	"fleet/internal/rule/glob"
)

func TestFindReturnsAShortestTextThatTellsPatternsApart(t *testing.T) {
	t.Parallel()
	got, err := glob.Find([]glob.Pattern{glob.Stars("ab*")}, []glob.Pattern{glob.Literal("ab")})
	if err != nil || got != "abx" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestOnlyPatternsThatStartAlikeMayOverlap(t *testing.T) {
	t.Parallel()
	index := glob.NewIndex([]glob.Pattern{
		glob.Stars("git push *"), glob.Stars("go *"), glob.Stars("*x"), glob.Stars("git*"), glob.Literal("make"),
	})
	if got := index.MayOverlap(glob.Stars("git *")); !slices.Equal(got, []int{0, 2, 3}) {
		t.Errorf("got the patterns %v", got)
	}
}
