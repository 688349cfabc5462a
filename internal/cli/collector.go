package cli

import (
	"os"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"
)

const (
	// leastHeadroom is how far the heap may always grow between two collections.
	leastHeadroom = 48 << 20
	// smallestHeap is the size that the runtime applies the percentage to while the heap is smaller.
	smallestHeap = 4 << 20
	// pacingInterval is short beside the time that it takes to fill the headroom.
	pacingInterval = 20 * time.Millisecond
)

// paceCollector fits the garbage collector to a command that reads a whole fleet and then exits, unless GOGC is set.
// By default the heap doubles between collections. A small fleet then spends a quarter of its time on them, and a
// large sync takes twice the memory of the files that it holds, although their bytes cost a collection nothing.
var paceCollector = sync.OnceFunc(func() {
	if os.Getenv("GOGC") != "" {
		return
	}
	debug.SetGCPercent(growthPercent(0, 0))
	go func() {
		heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}}
		var lastLive uint64
		for range time.Tick(pacingInterval) {
			metrics.Read(heap)
			// The live size changes only at the end of a collection.
			if live := heap[0].Value.Uint64(); live != lastLive {
				debug.SetGCPercent(growthPercent(live, heap[1].Value.Uint64()))
				lastLive = live
			}
		}
	}()
})

// growthPercent returns how far a heap may grow before the next collection. One that is mostly pointers may double,
// as by default. The more of it is bytes, which a collection need not scan, the less it may grow.
func growthPercent(live, withPointers uint64) int {
	size := float64(max(live, smallestHeap))
	share := float64(withPointers) / size
	growth := min(2*share*share, 1)
	return int(100 * max(growth, leastHeadroom/size))
}
