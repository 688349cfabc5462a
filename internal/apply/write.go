package apply

import (
	"context"
	"slices"
	"syscall"
	"time"

	"fleet/internal/diag"
	"fleet/internal/parallel"
	"fleet/internal/plan"
	"fleet/internal/system/safefile"
)

const (
	// writers is far above the number of cores, because a write is mostly waiting
	// for the disk, and a file system commits the flushes that wait together as one.
	writers = 32
	// batchSize is how many files are staged before any of them is flushed. New files
	// share blocks of the file system's tables, so making one while others are being
	// flushed both waits for those blocks and has them written again.
	batchSize = 64
)

// write returns the folders whose files were replaced.
func (run Run) write(ctx context.Context, writes []*plan.Role) map[string]bool {
	done, tried := make(map[string]bool, len(writes)), 0
	for batch := range slices.Chunk(writes, fittingBatchSize()) {
		if ctx.Err() != nil {
			break
		}
		for _, r := range writeBatch(ctx, batch) {
			done[r.Dir] = true
		}
		tried += len(batch)
		if run.Progress != nil {
			run.Progress(tried, len(writes))
		}
	}
	return done
}

// fittingBatchSize keeps a batch within the limit on open files. Each write holds two, and opens two more for a moment.
func fittingBatchSize() int {
	const perWrite, reserved = 4, 24
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil || limit.Cur >= reserved+perWrite*batchSize {
		return batchSize
	}
	return max(1, (int(limit.Cur)-reserved)/perWrite) //nolint:gosec // It is small here.
}

// writeBatch returns the roles whose files were replaced.
func writeBatch(ctx context.Context, batch []*plan.Role) (written []*plan.Role) {
	staged, errs := make([]*safefile.Staged, len(batch)), make([]error, len(batch))
	parallel.Each(ctx, len(batch), writers, nil, func(i int) { staged[i], errs[i] = stage(batch[i]) })
	// A file that was begun is finished even after Ctrl-C, since its old one may have been set aside.
	parallel.Each(context.WithoutCancel(ctx), len(batch), writers, nil, func(i int) {
		if staged[i] != nil {
			errs[i] = staged[i].Commit()
		}
	})
	for i, r := range batch {
		if errs[i] != nil {
			r.Fail(diag.Errorf("role %s: %w", r.Role, errs[i]))
		} else if staged[i] != nil {
			written = append(written, r)
		}
	}
	return written
}

func stage(r *plan.Role) (*safefile.Staged, error) {
	if r.Before == nil {
		// The entry that would name a killed sync's leftovers may have gone with the record.
		_ = r.Place().Sweep() // One that cannot be removed is in nobody's way.
	}
	if r.SetAside {
		if err := r.Place().SetAside(".before-fleet-" + time.Now().UTC().Format("20060102T150405Z")); err != nil {
			return nil, err
		}
	}
	return r.Place().Stage(r.Old.Unpack(), r.New.Unpack(), safefile.Fresh{Mode: 0o644, Owner: r.Owner})
}
