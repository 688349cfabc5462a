package apply

import (
	"cmp"
	"context"
	"slices"
	"syscall"
	"time"

	"fleet/internal/diag"
	"fleet/internal/parallel"
	"fleet/internal/plan"
	"fleet/internal/state"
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

// write writes the roles' files, and returns those that it replaced. Roles are written side by side.
// Within a role, a file is durable before the next one is begun, and a failure leaves the rest untried.
func (run Run) write(ctx context.Context, writes []*plan.Role) state.Replaced {
	replaced := state.Replaced{}
	tried := 0
	for batch := range slices.Chunk(writes, fittingBatchSize()) {
		if ctx.Err() != nil {
			break
		}
		unfinished := slices.DeleteFunc(slices.Clone(batch), func(r *plan.Role) bool { return len(r.Files) == 0 })
		for index := 0; len(unfinished) > 0 && ctx.Err() == nil; index++ {
			written := writeFileOfEach(ctx, unfinished, index)
			for _, r := range written {
				replaced[r.PlaceOf(r.Files[index].Path).Path()] = true
			}
			unfinished = slices.DeleteFunc(written, func(r *plan.Role) bool { return index == len(r.Files)-1 })
		}
		tried += len(batch)
		if run.Progress != nil {
			run.Progress(tried, len(writes))
		}
	}
	return replaced
}

// fittingBatchSize keeps a batch within the limit on open files.
// Each write holds two, and opens two more for a moment.
func fittingBatchSize() int {
	const (
		perWrite = 4
		reserved = 24
	)
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil || limit.Cur >= reserved+perWrite*batchSize {
		return batchSize
	}
	return max(1, (int(limit.Cur)-reserved)/perWrite) //nolint:gosec // It is small here.
}

// writeFileOfEach writes the file at index of each role, and returns the roles for which that succeeded.
func writeFileOfEach(ctx context.Context, batch []*plan.Role, index int) (written []*plan.Role) {
	staged := make([]*safefile.Staged, len(batch))
	errs := make([]error, len(batch))
	parallel.Each(ctx, len(batch), writers, nil, func(i int) {
		staged[i], errs[i] = stage(batch[i], batch[i].Files[index])
	})
	// A file that was begun is finished even after Ctrl-C, since its old one may have been set aside.
	parallel.Each(context.WithoutCancel(ctx), len(batch), writers, nil, func(i int) {
		if staged[i] != nil {
			errs[i] = commit(batch[i], batch[i].Files[index], staged[i])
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

func commit(r *plan.Role, file plan.FileChange, staged *safefile.Staged) error {
	// Folders such as .claude/skills stay, since a running sandbox may protect them with a mount.
	const keptFolders = 2
	err := staged.Commit()
	if err == nil && !file.New.Exists {
		r.PlaceOf(file.Path).RemoveEmptyFolders(keptFolders)
	}
	return err
}

func stage(r *plan.Role, file plan.FileChange) (*safefile.Staged, error) {
	place := r.PlaceOf(file.Path)
	if r.Before == nil {
		// The entry that would name a killed sync's leftovers may have gone with the record.
		_ = place.Sweep() // One that cannot be removed is in nobody's way.
	}
	if file.SetAside {
		if err := place.SetAside(".before-fleet-" + time.Now().UTC().Format("20060102T150405Z")); err != nil {
			return nil, err
		}
	}
	fresh := safefile.Fresh{Mode: cmp.Or(file.NewMode, plan.DefaultMode), Owner: r.Owner, ForceMode: file.NewMode != 0}
	return place.Stage(file.Old, file.New, fresh)
}
