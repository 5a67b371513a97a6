package xfn

import "sync"

const (
	maxCacheEntries  = 256
	maxCacheKeyBytes = 16 << 20
)

// Cache holds what was built from a text, within a bound on the number and
// total size of the texts. The zero Cache is ready, and safe for concurrent use.
type Cache[V any] struct {
	mu      sync.Mutex
	entries map[string]func() V
	bytes   int
}

// Get returns the value for key, calling build once however many ask at a time.
func (c *Cache[V]) Get(key string, build func() V) V {
	c.mu.Lock()
	entry, ok := c.entries[key]
	if !ok {
		entry = sync.OnceValue(build)
		c.add(key, entry)
	}
	c.mu.Unlock()
	return entry()
}

func (c *Cache[V]) add(key string, entry func() V) {
	if c.entries == nil {
		c.entries = map[string]func() V{}
	}
	c.bytes += len(key)
	// Map order makes eviction random, which unlike LRU survives a cyclic scan.
	for victim := range c.entries {
		if len(c.entries) < maxCacheEntries && c.bytes <= maxCacheKeyBytes {
			break
		}
		delete(c.entries, victim)
		c.bytes -= len(victim)
	}
	c.entries[key] = entry
}
