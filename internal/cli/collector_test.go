package cli

import "testing"

func TestAHeapOfFilesGrowsLessThanOneOfPointersAndNeverByLittle(t *testing.T) {
	const mib = 1 << 20
	for name, c := range map[string]struct {
		live, withPointers uint64
		want               int
	}{
		"before the first collection": {want: 1200},
		"a small fleet":               {live: 16 * mib, withPointers: 8 * mib, want: 300},
		"many roles":                  {live: 400 * mib, withPointers: 420 * mib, want: 100},
		"many files":                  {live: 400 * mib, withPointers: 200 * mib, want: 50},
	} {
		if got := growthPercent(c.live, c.withPointers); got != c.want {
			t.Errorf("%s: the heap may grow by %d%%, want %d%%", name, got, c.want)
		}
	}
}
