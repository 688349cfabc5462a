package denylog

import (
	"context"
	"io"
	"io/fs"
	"slices"
	"syscall"
	"time"

	"fleet/internal/diag"
)

// Follower reads this host's logs as they grow.
type Follower struct {
	// Dir and Filter are those of [Local].
	Dir    string
	Filter Filter
	// Known holds the problems that were found before, which Pause is given first.
	Known diag.List
	// Visit is given each record once.
	Visit func(*Entry) error
	// Pause is called whenever the logs have been read to their ends, with the
	// problems that it has not been given before.
	Pause func(problems diag.List) error
}

// Follow visits the records that are there, and then each new one, until ctx ends.
// It knows a file by its inode, so a log that is rotated is read to its end, and once.
func (f Follower) Follow(ctx context.Context) error {
	const interval = 200 * time.Millisecond
	cursors := map[fileID]*cursor{}
	reported := map[string]bool{}
	for {
		start := time.Now()
		logs := Local(f.Dir, f.Filter)
		logs.keepUnread(cursors)
		listing := time.Since(start)
		if err := logs.Each(ctx, f.Visit); err != nil {
			return err
		}
		problems := slices.Concat(f.Known, logs.Failures, logs.Warnings, logs.Gaps)
		problems = slices.DeleteFunc(problems, func(p *diag.Problem) bool {
			known := reported[p.Error()]
			reported[p.Error()] = true
			return known
		})
		if err := f.Pause(problems); err != nil {
			return err
		}
		// Listing thousands of roles must not keep a processor busy.
		select {
		case <-time.After(max(interval, 10*listing)):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

type fileID struct{ device, inode uint64 }

func idOf(info fs.FileInfo) fileID {
	stat, _ := info.Sys().(*syscall.Stat_t)
	return fileID{device: uint64(stat.Dev), inode: stat.Ino} //nolint:unconvert // Dev has another type on macOS.
}

// cursor is how far a file has been read.
type cursor struct {
	offset int64
	lines  int
	// head is the start of the file, which holds the time of its first record. A new
	// log often gets the inode of the one that rotation has just removed.
	head     string
	modified time.Time
}

// keepUnread gives each file its cursor, and drops those that have not changed.
func (l *Logs) keepUnread(cursors map[fileID]*cursor) {
	l.following = true
	l.files = slices.DeleteFunc(l.files, func(f *file) bool {
		id := idOf(f.info)
		if cursors[id] == nil {
			cursors[id] = &cursor{}
		}
		f.cursor = cursors[id]
		return f.cursor.offset == f.info.Size() && f.cursor.modified.Equal(f.info.ModTime())
	})
}

// rewindIfReplaced starts again if the file is no longer the one that was read.
func (c *cursor) rewindIfReplaced(opened io.ReaderAt, info fs.FileInfo) {
	head := make([]byte, 64)
	n, _ := opened.ReadAt(head, 0) // A short file has a short head.
	if info.Size() < c.offset || n < len(c.head) || string(head[:len(c.head)]) != c.head {
		*c = cursor{}
	}
	c.head = string(head[:n])
	c.modified = info.ModTime()
}
