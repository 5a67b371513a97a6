package parallel

import (
	"slices"
	"testing"
)

func TestRepeats(t *testing.T) {
	const distinct = 200_000 // enough for some of their hashes to be the same
	items := make([]int, distinct+3)
	for i := range items {
		items[i] = i
	}
	var got [][2]int
	for first, again := range Repeats(items, func(i int) (int, bool) { return i % distinct, i%distinct != 1 }) {
		got = append(got, [2]int{first, again})
	}
	if want := [][2]int{{0, distinct}, {2, distinct + 2}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
