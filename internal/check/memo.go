package check

import "sync"

// memo remembers an answer for each key, so that what roles share is read once.
// Its zero value is ready, and is safe for many goroutines.
type memo[K comparable, V any] struct {
	mu      sync.Mutex
	answers map[K]*answer[V]
}

type answer[V any] struct {
	once  sync.Once
	value V
}

func (m *memo[K, V]) get(key K, compute func(K) V) V {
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
