package cli

import (
	"bytes"
	"io"
	"strings"
	"testing"
	"time"

	"fleet/internal/confine"
	"fleet/internal/fleet"
	"fleet/internal/state/runs"
)

func TestStatusFitsTheScreenAndCutsNothingOff(t *testing.T) {
	t.Parallel()
	now := time.Now()
	longName := strings.Repeat("long-name-", 6) + "end"
	longFolder := "/srv" + strings.Repeat("/checkout", 15)
	status := &fleet.StatusResult{Roles: []fleet.RoleStatus{
		{Name: "docs", InSync: true},
		{Name: "a-name-of-a-middling-length", LastRefusal: &now, Verified: []string{"2.1.282", "2.1.358"}},
		{
			Name:           longName,
			Stopped:        true,
			StopUnfinished: true,
			Retired:        true,
			OutdatedRuns:   12,
			LastRefusal:    &now,
			Verified:       []string{"2.1.282", "2.1.300", "2.1.310", "2.1.320", "2.1.330", "2.1.358"},
			Agents:         []runs.Agent{{ID: "20260101-000000-abcdef", Started: now, Dir: longFolder}},
			Confined:       true,
			Reach:          &confine.Reach{Write: []string{longFolder}, Domains: []string{"last.example.com"}},
		},
	}}
	var stdout bytes.Buffer
	a := &app{output: newOutput(&stdout, io.Discard)}
	printStatus(a, status)
	if err := a.stdout.Flush(); err != nil {
		t.Fatal(err)
	}

	for text := range strings.SplitSeq(stdout.String(), "\n") {
		if len(text) > 100 {
			t.Errorf("this line has %d columns: %s", len(text), text)
		}
	}
	withoutSpace := func(text string) string { return strings.Join(strings.Fields(text), "") }
	long := status.Roles[2]
	for _, want := range []string{
		longName, longFolder, stateText(long), strings.Join(long.Verified, ", "), long.Reach.String(),
	} {
		if !strings.Contains(withoutSpace(stdout.String()), withoutSpace(want)) {
			t.Errorf("the output lacks %q", want)
		}
	}
}
