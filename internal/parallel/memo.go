package parallel

import "sync"

// Memo remembers an answer for each key, so that what roles share is read once.
// Its zero value is ready, and is safe for many goroutines.
type Memo[K comparable, V any] struct {
	mu      sync.Mutex
	answers map[K]*answer[V]
}

type answer[V any] struct {
	once  sync.Once
	value V
}

// Get returns the answer for key, which the first caller computes.
func (m *Memo[K, V]) Get(key K, compute func(K) V) V {
	m.mu.Lock()
	a := m.answers[key]
	if a == nil {
		if m.answers == nil {
			m.answers = map[K]*answer[V]{}
		}
		a = &answer[V]{}
		m.answers[key] = a
	}
	m.mu.Unlock()
	a.once.Do(func() { a.value = compute(key) })
	return a.value
}
