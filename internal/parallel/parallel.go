// Package parallel runs one job for each of many roles.
package parallel

import (
	"context"
	"sync"
	"sync/atomic"
)

// Progress is told how many of total jobs are done. It is called from many
// goroutines, and may be nil.
type Progress func(done, total int)

// Each calls job with 0 to n-1, on at most workers goroutines. Once ctx ends it
// starts no more jobs, and waits for those that have started.
func Each(ctx context.Context, n, workers int, progress Progress, job func(i int)) {
	var next, done atomic.Int64
	var wg sync.WaitGroup
	for range min(n, workers) {
		// Each goroutine takes many jobs, so that its stack grows only once.
		wg.Go(func() {
			for ctx.Err() == nil {
				i := int(next.Add(1)) - 1
				if i >= n {
					return
				}
				job(i)
				if count := done.Add(1); progress != nil {
					progress(int(count), n)
				}
			}
		})
	}
	wg.Wait()
}
