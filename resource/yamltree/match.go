package yamltree

import (
	"slices"
	"sort"
)

// A matching gives, for each entry or item of an edited collection, the position
// of its counterpart in the original, or -1.
type matching []int

func newMatching(size int) matching {
	m := make(matching, size)
	for j := range m {
		m[j] = -1
	}
	return m
}

// matchKeys matches two lists of key and value pairs. Repeated keys match in order.
func matchKeys(before, after []*Node) matching {
	m := newMatching(len(after) / 2)
	common := 0
	for common < len(m) && 2*common < len(before) && before[2*common].text() == after[2*common].text() {
		m[common] = common
		common++
	}
	if common == len(m) || 2*common == len(before) {
		return m
	}
	positions := map[string][]int{}
	for i := common; 2*i < len(before); i++ {
		positions[before[2*i].text()] = append(positions[before[2*i].text()], i)
	}
	for j := common; j < len(m); j++ {
		key := after[2*j].text()
		if free := positions[key]; len(free) > 0 {
			m[j], positions[key] = free[0], free[1:]
		}
	}
	return m
}

// matchRenamed matches each remaining key to the free one that it was read as.
func (m matching) matchRenamed(before, after []*Node) {
	for j, i := range m {
		key := after[2*j]
		if i >= 0 || key.line == 0 {
			continue
		}
		i = sort.Search(len(before)/2, func(i int) bool { return before[2*i].start >= key.start })
		if 2*i < len(before) && before[2*i].start == key.start && before[2*i].line == key.line && !slices.Contains(m, i) {
			m[j] = i
		}
	}
}

// keepInOrder drops the fewest matches that leave the rest in their original order.
func (m matching) keepInOrder() {
	var tails []int // tails[k] ends the best increasing run of length k+1
	previous := make([]int, len(m))
	for j, i := range m {
		if i < 0 {
			continue
		}
		k := sort.Search(len(tails), func(k int) bool { return m[tails[k]] > i })
		previous[j] = -1
		if k > 0 {
			previous[j] = tails[k-1]
		}
		if k == len(tails) {
			tails = append(tails, j)
		}
		tails[k] = j
	}
	kept := -1
	if len(tails) > 0 {
		kept = tails[len(tails)-1]
	}
	for j := len(m) - 1; j >= 0; j-- {
		if j == kept {
			kept = previous[j]
		} else {
			m[j] = -1
		}
	}
}
