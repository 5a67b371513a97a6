// Package once does the work for each key one time.
package once

import "sync"

// Map remembers one answer for each key, failures too. Its zero value is empty. It is safe for concurrent use.
type Map[K comparable, V any] struct{ answers sync.Map }

// Get calls ask, unless there is an answer or one is on its way.
func (m *Map[K, V]) Get(key K, ask func() (V, error)) (V, error) {
	answer, _ := m.answers.LoadOrStore(key, sync.OnceValues(ask))
	return answer.(func() (V, error))()
}

// Has reports whether a key has been asked for.
func (m *Map[K, V]) Has(key K) bool {
	_, asked := m.answers.Load(key)
	return asked
}

// Values yields the answers that are no failures.
func (m *Map[K, V]) Values(yield func(V) bool) {
	for _, answer := range m.answers.Range {
		if value, err := answer.(func() (V, error))(); err == nil && !yield(value) {
			return
		}
	}
}
