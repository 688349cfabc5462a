package denylog

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"fleet/internal/diag"
)

var errRewritten = diag.Errorf("it was rewritten while it was being read").Hintf("run the command again")

// Each visits the wanted records in time order, and stops at visit's first error.
//
// No file can be relied on to be in order: hooks race to append, and clocks are
// set back. So the places of all records are sorted, at 24 bytes each, and the
// records are then read again a batch at a time.
func (l *Logs) Each(ctx context.Context, visit func(*Entry) error) error {
	const batchSize = 2048
	var places []place
	if err := l.scan(ctx, func(_ *Entry, p place) { places = append(places, p) }); err != nil {
		return err
	}
	slices.SortFunc(places, func(a, b place) int {
		return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.file, b.file), cmp.Compare(a.offset, b.offset))
	})
	for batch := range slices.Chunk(places, batchSize) {
		entries := l.reread(batch)
		for _, p := range batch {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			if l.files[p.file].lost {
				continue
			}
			if err := visit(entries[p]); err != nil {
				return err
			}
		}
	}
	return nil
}

// reread returns the record at each place, and opens each file once.
func (l *Logs) reread(places []place) map[place]*Entry {
	byFile := map[*file][]place{}
	for _, p := range places {
		byFile[l.files[p.file]] = append(byFile[l.files[p.file]], p)
	}
	entries := make(map[place]*Entry, len(places))
	for f, inFile := range byFile {
		if f.lost {
			continue
		}
		if err := f.readAt(inFile, entries); err != nil {
			f.lost = true
			l.fail(f.path, err)
		}
	}
	return entries
}

func (f *file) readAt(places []place, entries map[place]*Entry) error {
	opened, err := f.open()
	if err != nil {
		return err
	}
	defer opened.Close()
	for _, p := range places {
		e := &Entry{}
		text := make([]byte, p.size)
		if _, err := opened.ReadAt(text, int64(p.offset)); err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if !e.decode(text) || e.At.UnixNano() != p.at {
			return errRewritten
		}
		f.attributeToOwner(e)
		entries[p] = e
	}
	return nil
}
