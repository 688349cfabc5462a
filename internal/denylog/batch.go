package denylog

import (
	"errors"
	"io"
	"slices"
)

// batchBytes is how much of the logs' text is held at once.
const batchBytes = 8 << 20

// batch is records that are next in time, with their text.
type batch struct {
	places []place
	// texts holds the text of each place, in buf.
	texts [][]byte
	buf   []byte
	// order holds the indexes of places, in the order in which they lie on disk.
	order []int
}

// take fills the batch from the start of places. Texts that are neighbours in a
// file become neighbours in buf, so that one read fetches them all.
func (b *batch) take(places []place) {
	size := 0
	for b.order = b.order[:0]; len(b.order) < len(places) && size < batchBytes; {
		size += int(places[len(b.order)].size)
		b.order = append(b.order, len(b.order))
	}
	n := len(b.order)
	b.places, b.texts, b.buf = places[:n], slices.Grow(b.texts[:0], n)[:n], slices.Grow(b.buf[:0], size)
	slices.SortFunc(b.order, func(i, j int) int { return byPosition(places[i], places[j]) })
	rest := b.buf[:size]
	for _, i := range b.order {
		b.texts[i], rest = rest[:places[i].size], rest[places[i].size:]
	}
}

// load reads the batch's texts, and opens each file once.
func (l *Logs) load(b *batch) {
	for order := b.order; len(order) > 0; {
		n := b.run(order, func(p, next place) bool { return p.file == next.file })
		if f := l.files[b.places[order[0]].file]; !f.lost {
			if err := b.read(f, order[:n]); err != nil {
				l.lose(f, err)
			}
		}
		order = order[n:]
	}
}

func (b *batch) read(f *file, order []int) error {
	opened, err := f.open()
	if err != nil {
		return err
	}
	defer opened.Close()
	for len(order) > 0 {
		n := b.run(order, func(p, next place) bool { return p.offset+p.size == next.offset })
		first, last := b.places[order[0]], b.places[order[n-1]]
		_, err := opened.ReadAt(b.texts[order[0]][:last.offset+last.size-first.offset], int64(first.offset))
		if errors.Is(err, io.EOF) {
			return errRewritten
		} else if err != nil {
			return err
		}
		order = order[n:]
	}
	return nil
}

// run returns how many places at the start of order are each joined to the next.
func (b *batch) run(order []int, joined func(p, next place) bool) int {
	n := 1
	for n < len(order) && joined(b.places[order[n-1]], b.places[order[n]]) {
		n++
	}
	return n
}
