package cli

import (
	"os"
	"runtime/debug"
)

// TuneMemory makes the collector lazy while the heap is small and eager once it is
// large. A run is short and its garbage is mostly parse trees, so by default a
// small fleet spends a fifth of its time collecting, and a large one takes twice
// the memory that it needs. GOGC and GOMEMLIMIT override this.
func TuneMemory() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetGCPercent(400)
		debug.SetMemoryLimit(116 << 20)
	}
}
