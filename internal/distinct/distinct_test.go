package distinct_test

import (
	"slices"
	"strings"
	"testing"

	"fleet/internal/distinct"
)

func TestTheFirstOfEqualItemsStays(t *testing.T) {
	if got := distinct.Append([]int{2}, 1, 2, 3, 1); !slices.Equal(got, []int{2, 1, 3}) {
		t.Errorf("Append gives %v", got)
	}
	got := distinct.AppendBy([]string{"b"}, strings.ToLower, "A", "B", "a")
	if !slices.Equal(got, []string{"b", "A"}) {
		t.Errorf("AppendBy gives %v", got)
	}
}
