package parallel

import (
	"hash/maphash"
	"iter"
)

// Repeats yields, in order, each item whose key an earlier one has, after the first of those. An
// item for which key reports false has none. Only hashes are kept, so large keys cost no memory.
func Repeats[T any, K comparable](items []T, key func(T) (K, bool)) iter.Seq2[T, T] {
	return func(yield func(first, again T) bool) {
		seed, hashes := maphash.MakeSeed(), make([]uint32, len(items))
		_ = EachIfMany(len(items), func(i int) error {
			if k, ok := key(items[i]); ok {
				hashes[i] = uint32(maphash.Comparable(seed, k)) | 1
			}
			return nil
		})
		differ := func(a, b T) bool {
			first, _ := key(a)
			second, _ := key(b)
			return first != second
		}
		firsts := make(map[uint32]int32, len(items))
		for i, hash := range hashes {
			if hash == 0 {
				continue
			}
			first, taken := firsts[hash]
			for taken && differ(items[first], items[i]) {
				hash += 2
				first, taken = firsts[hash]
			}
			if !taken {
				firsts[hash] = int32(i)
			} else if !yield(items[first], items[i]) {
				return
			}
		}
	}
}
