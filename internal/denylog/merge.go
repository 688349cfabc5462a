package denylog

import (
	"cmp"
	"context"
	"slices"

	"fleet/internal/diag"
)

var errRewritten = diag.Errorf("it was rewritten while it was being read").Hintf("run the command again")

// Each visits the wanted records in time order, and stops at visit's first
// error. The entry is reused.
//
// No file can be relied on to be in order: hooks race to append, and clocks are
// set back. So the places of all records are sorted, at 24 bytes each, and the
// text is then read a batch at a time.
func (l *Logs) Each(ctx context.Context, visit func(*Entry) error) error {
	places, err := l.inOrder(ctx)
	if err != nil {
		return err
	}
	var e Entry
	var b batch
	for ; len(places) > 0 && ctx.Err() == nil; places = places[len(b.places):] {
		b.take(places)
		l.load(&b)
		for i, p := range b.places {
			if !l.recall(&e, p, b.texts[i]) {
				continue
			}
			if err := visit(&e); err != nil {
				return err
			}
		}
	}
	return context.Cause(ctx)
}

func (l *Logs) inOrder(ctx context.Context) ([]place, error) {
	// One slice that grew would leave several times its size behind.
	const chunkSize = 1 << 12
	var chunks [][]place
	var last []place
	err := l.scan(ctx, func(_ *Entry, p place) {
		if last = append(last, p); len(last) == chunkSize {
			chunks, last = append(chunks, last), make([]place, 0, chunkSize)
		}
	})
	if err != nil {
		return nil, err
	}
	places := slices.Concat(append(chunks, last)...)
	slices.SortFunc(places, func(a, b place) int {
		if a.at != b.at {
			return cmp.Compare(a.at, b.at)
		}
		return byPosition(a, b)
	})
	return places, nil
}

func byPosition(a, b place) int {
	return cmp.Or(cmp.Compare(a.file, b.file), cmp.Compare(a.offset, b.offset))
}

// recall decodes a record for the second time, and reports whether it still stands.
func (l *Logs) recall(e *Entry, p place, text []byte) bool {
	f := l.files[p.file]
	if !f.lost && (!e.decode(text) || e.At.UnixNano() != p.at) {
		l.lose(f, errRewritten)
	}
	f.claim(e)
	return !f.lost
}

func (l *Logs) lose(f *file, err error) {
	f.lost = true
	l.fail(f.path, err)
}
