package cli

import (
	"fmt"
	"io"
	"sync"
	"time"

	"fleet/internal/parallel"
)

// meter is one line of progress on a terminal, which other output wipes first.
type meter struct {
	// w is nil where stderr is no terminal.
	w     io.Writer
	mu    sync.Mutex
	shown bool
}

// progress returns what to call as work gets done. Quick work shows nothing.
func (o *output) progress(doing string) parallel.Progress {
	m := &o.meter
	if m.w == nil {
		return nil
	}
	const (
		firstDelay     = 300 * time.Millisecond
		redrawInterval = 100 * time.Millisecond
	)
	next := time.Now().Add(firstDelay)
	return func(done, total int) {
		m.mu.Lock()
		defer m.mu.Unlock()
		if now := time.Now(); now.After(next) {
			fmt.Fprintf(m.w, "\r\x1b[K%s %d/%d", doing, done, total)
			next = now.Add(redrawInterval)
			m.shown = true
		}
	}
}

func (m *meter) clear() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.shown {
		fmt.Fprint(m.w, "\r\x1b[K")
		m.shown = false
	}
}
