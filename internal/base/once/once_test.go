package once

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
)

func TestEachKeyIsAskedOnceEvenIfItFails(t *testing.T) {
	var m Map[int, int]
	var asked atomic.Int32
	var callers sync.WaitGroup
	for i := range 20 {
		key := i % 2
		callers.Go(func() {
			_, err := m.Get(key, func() (int, error) {
				if asked.Add(1); key == 0 {
					return 0, errors.ErrUnsupported
				}
				return 7, nil
			})
			if (err != nil) != (key == 0) {
				t.Errorf("key %d: %v", key, err)
			}
		})
	}
	callers.Wait()
	if values := slices.Collect(m.Values); asked.Load() != 2 || !slices.Equal(values, []int{7}) || !m.Has(0) || m.Has(2) {
		t.Errorf("asked %d times, and has %v", asked.Load(), values)
	}
}
