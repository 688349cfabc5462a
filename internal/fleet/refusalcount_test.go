package fleet

import (
	"testing"

	"fleet/internal/hook"
)

func TestEachRefusedCallCountsOnceTowardsTheLimit(t *testing.T) {
	refused := refusedCalls{ids: map[string]bool{}}
	for i, step := range []struct {
		record hook.Record
		want   int
	}{
		{hook.Record{Reason: hook.Sandbox, ID: "install"}, 0},
		{hook.Record{Reason: hook.Network, ID: "install"}, 1},
		{hook.Record{Reason: hook.Network, ID: "install"}, 1},
		{hook.Record{Reason: hook.DenyRule, ID: "push"}, 2},
		{hook.Record{Reason: hook.Unlisted}, 3},
		{hook.Record{Reason: hook.Unlisted}, 4},
	} {
		if refused.add(step.record); refused.count != step.want {
			t.Errorf("after record %d the count is %d, want %d", i, refused.count, step.want)
		}
	}
}
