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
	leastHeadroom = 64 << 20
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

// growthPercent returns how far a heap may grow before the next collection: by the size of its part with pointers,
// since a collection has to scan only that part.
func growthPercent(live, withPointers uint64) int {
	headroom := max(leastHeadroom, min(withPointers, live))
	return int(100 * headroom / max(live, smallestHeap))
}
