package yamltree

import "slices"

// A mapping means what it means to Kubernetes, which takes its entries in order: a
// later key replaces an earlier one, and so does what a later "<<" brings.

// ownIndex returns the position among the children of the last key with this
// text, or -1. It does not look into merged mappings.
func (n *Node) ownIndex(key string) int {
	for i := len(n.children()) - 2; i >= 0; i -= 2 {
		if n.children()[i].text() == key && !n.isMerge(i) {
			return i
		}
	}
	return -1
}

// isMerge reports whether the key at position i is a "<<" that names mappings.
func (n *Node) isMerge(i int) bool {
	key := n.children()[i]
	if key.text() != "<<" || key.style != plain {
		return false
	}
	for _, source := range mergeSources(n.children()[i+1]) {
		if source.resolved().kind != Mapping {
			return false
		}
	}
	return true
}

// mergeSources returns the mappings that a "<<" names. The first that has a key gives it.
func mergeSources(value *Node) []*Node {
	if list := value.resolved(); list.kind == Sequence {
		return list.children()
	}
	return []*Node{value}
}

func (n *Node) hasMerge() bool {
	for i := 0; n.has(mayMerge) && i < len(n.children()); i += 2 {
		if n.isMerge(i) {
			return true
		}
	}
	return false
}

// isLayered reports whether one entry of a mapping may override another.
func (n *Node) isLayered() bool { return n.has(repeats) || n.hasMerge() }

// lookup returns the value for a key, which may be an alias or belong to a merged
// mapping, and the position of the key or of the "<<" that gives it.
func (n *Node) lookup(key string) (value *Node, at int) {
	if !n.has(repeats | mayMerge) {
		children := n.children()
		for i := 0; i+1 < len(children); i += 2 {
			if children[i].text() == key {
				return children[i+1], i
			}
		}
		return nil, -1
	}
	for i := len(n.children()) - 2; i >= 0; i -= 2 {
		text := n.children()[i].text()
		if text != "<<" || !n.isMerge(i) {
			if text == key {
				return n.children()[i+1], i
			}
			continue
		}
		for _, source := range mergeSources(n.children()[i+1]) {
			if value, _ := source.resolved().lookup(key); value != nil {
				return value, i
			}
		}
	}
	return nil, -1
}

// winningIndex is [Node.ownIndex] for a key that no "<<" overrides.
func (n *Node) winningIndex(key string) int {
	if _, i := n.lookup(key); i >= 0 && !n.isMerge(i) {
		return i
	}
	return -1
}

// pairs returns the keys and values that count, in turn, with each "<<" replaced by what it brings.
func (n *Node) pairs() []*Node {
	if !n.isLayered() {
		return n.children()
	}
	return n.winners(true)
}

// ownPairs returns the children without the entries that a later one overrides.
func (n *Node) ownPairs() []*Node {
	if !n.isLayered() {
		return n.children()
	}
	return n.winners(false)
}

func (n *Node) winners(expandMerges bool) (winners []*Node) {
	taken := map[string]bool{}
	take := func(fresh, pairs []*Node) []*Node {
		for pair := range slices.Chunk(pairs, 2) {
			if !taken[pair[0].text()] {
				taken[pair[0].text()], fresh = true, append(fresh, pair...)
			}
		}
		return fresh
	}
	// The last entry wins, so they are gathered backwards.
	for i := len(n.children())/2 - 1; i >= 0; i-- {
		start := len(winners)
		if !n.isMerge(2 * i) {
			winners = take(winners, entryOf(n, i))
		} else {
			for _, source := range mergeSources(n.children()[2*i+1]) {
				winners = take(winners, source.resolved().pairs())
			}
			if !expandMerges {
				winners = append(winners[:start], entryOf(n, i)...)
			}
		}
		slices.Reverse(winners[start:])
	}
	slices.Reverse(winners)
	return winners
}
